import type { BenchIndex, BenchStatus, BenchTool, CallEvent, Preview, Trial } from '../../workbench/messages.js';

const token = new URLSearchParams(location.search).get('token') ?? '';

/** Throws the server's own words for a refusal. */
async function ask(path: string, init: RequestInit = {}): Promise<Response> {
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  const response = await fetch(`/api/${path}`, { ...init, headers }).catch(() => {
    throw new Error('The workbench does not answer. Start it again, and open the address that it prints.');
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

const post = (path: string, trial?: Trial): Promise<Response> =>
  ask(path, { method: 'POST', body: JSON.stringify(trial ?? {}) });

async function* eventsOf({ body }: Response): AsyncGenerator<CallEvent> {
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
    const lines = (rest + chunk.value).split('\n');
    rest = lines.pop() ?? '';
    for (const line of lines) yield JSON.parse(line);
  }
}

export const api = {
  status: async (): Promise<BenchStatus> => (await ask('status')).json(),
  index: async (): Promise<BenchIndex> => (await ask('index')).json(),
  tool: async (name: string): Promise<BenchTool> => (await ask(`tool?${new URLSearchParams({ name })}`)).json(),
  reload: (): Promise<Response> => post('reload'),
  preview: async (trial: Trial): Promise<Preview> => (await post('preview', trial)).json(),
  call: async (trial: Trial): Promise<AsyncGenerator<CallEvent>> => eventsOf(await post('call', trial)),
  cancel: (call: string): Promise<Response> => post(`cancel?${new URLSearchParams({ call })}`),
};
