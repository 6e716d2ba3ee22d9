import { randomUUID } from 'node:crypto';
import { Command, MemorySaver, MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { ToolNode, toolsCondition } from '@langchain/langgraph/prebuilt';
import { createMCPElicitationResume, MCPAdapter } from '@langchain/mcp-adapters';

function buildGraph(model, tools) {
  const modelWithTools = model.bindTools(tools);
  return (
    new StateGraph(MessagesAnnotation)
      .addNode('model', async ({ messages }) => ({ messages: [await modelWithTools.invoke(messages)] }))
      .addNode('tools', new ToolNode(tools))
      .addEdge(START, 'model')
      .addConditionalEdges('model', toolsCondition)
      .addEdge('tools', 'model')
      // A confirmation pauses the graph, and resuming needs a checkpoint.
      .compile({ checkpointer: new MemorySaver() })
  );
}

async function answerConfirmation(interrupt, confirm) {
  const responses = {};
  for (const [key, { message }] of Object.entries(interrupt.value.requests)) {
    responses[key] = (await confirm(message))
      ? { action: 'accept', content: { confirm: true } }
      : { action: 'decline' };
  }
  return new Command({ resume: createMCPElicitationResume(interrupt, responses) });
}

/** Answers one question with the tools of two toolsets. `confirm(text)` asks the person. Gives all messages. */
export async function ask(question, { model, url, token, confirm }) {
  const toolset = (name) => ({ url: `${url}/mcp/${name}`, headers: { Authorization: `Bearer ${token}` } });
  const adapter = new MCPAdapter({ servers: { lookup: toolset('lookup'), changes: toolset('changes') } });
  try {
    const graph = buildGraph(model, await adapter.listTools());
    const thread = { configurable: { thread_id: randomUUID() } };
    let state = await graph.invoke({ messages: [{ role: 'user', content: question }] }, thread);
    while (state.__interrupt__?.length) {
      state = await graph.invoke(await answerConfirmation(state.__interrupt__[0], confirm), thread);
    }
    return state.messages;
  } finally {
    await adapter.close();
  }
}
