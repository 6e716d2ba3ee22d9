import type {
  BenchIndex,
  BenchStatus,
  BenchTool,
  CallEvent,
  Edit,
  LearnEvent,
  Preview,
  ShownDraft,
  Trial,
} from '../../workbench/messages.js';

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

const post = (path: string, body?: Trial | Edit): Promise<Response> =>
  ask(path, { method: 'POST', body: JSON.stringify(body ?? {}) });

async function* eventsOf<Event>({ body }: Response): AsyncGenerator<Event> {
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
  learn: async (trial: Trial): Promise<AsyncGenerator<LearnEvent>> => eventsOf(await post('learn', trial)),
  draft: async (edit: Edit): Promise<ShownDraft> => (await post('draft', edit)).json(),
  apply: (ticket: string): Promise<Response> => post(`apply?${new URLSearchParams({ ticket })}`),
  cancel: (call: string): Promise<Response> => post(`cancel?${new URLSearchParams({ call })}`),
};
