import { createInterface } from 'node:readline/promises';
import { initChatModel } from 'langchain';
import { ask } from './agent.mjs';

const [modelName, question] = process.argv.slice(2);
if (!question) {
  console.error('Usage: node main.mjs PROVIDER:MODEL QUESTION');
  process.exit(2);
}

const terminal = createInterface({ input: process.stdin, output: process.stderr });
const messages = await ask(question, {
  model: await initChatModel(modelName),
  url: process.env.RPC2MCP_URL ?? 'http://127.0.0.1:8080',
  token: process.env.ASSISTANT_TOKEN,
  confirm: async (text) => /^y/i.test(await terminal.question(`${text} [y/N] `)),
}).finally(() => terminal.close());
console.log(messages.at(-1).text);
