import { messagesOf, postModern } from '../support/http-server.mjs';

const TAKES_TASKS = { extensions: { 'io.modelcontextprotocol/tasks': {} }, elicitation: {} };

/** Sends requests as a client that takes tasks. Each gives its result, or `{error}`. */
export function taskClient(url, token) {
  const send = async (method, params) => {
    const headers = { 'mcp-name': params.taskId ?? params.name, ...(token && { authorization: `Bearer ${token}` }) };
    const answer = (await messagesOf(await postModern(url, method, params, { capabilities: TAKES_TASKS, headers }))).at(
      -1,
    );
    return answer.result ?? { error: answer.error };
  };
  return {
    call: (name, args = {}, more = {}) => send('tools/call', { name, arguments: args, ...more }),
    get: ({ taskId }) => send('tasks/get', { taskId }),
    cancel: ({ taskId }) => send('tasks/cancel', { taskId }),
  };
}
