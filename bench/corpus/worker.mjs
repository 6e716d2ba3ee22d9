// Checks the definitions that it is sent, one at a time. Its argument is the bundle that exports `Project`.
import { pathToFileURL } from 'node:url';
import { portableFaults } from '../../test/support/portable.mjs';
import { Random } from '../support/random.mjs';
import { flatArguments } from './flat-arguments.mjs';
import { CORPORA } from './run.mjs';
import { Failure, NO_REQUEST } from './values.mjs';

const { Project } = await import(pathToFileURL(process.argv[2]));
const servers = {};
/** Seeds tried with optional fields, and then without. A request is replaced only if Ajv calls it invalid. */
const ATTEMPTS = [true, true, true, true, true, true, false, false, false];

const isFolded = ({ bindings }) =>
  bindings.some(({ form, inner }) => form === 'folded' || (inner && isFolded(inner.scope)));

/** Gives whether the request that arrived had its optional fields. */
async function roundTrip({ endpoint, tool, inputSchema, arrivals }, operation, seed) {
  let invalid;
  for (const [attempt, fillsOptional] of ATTEMPTS.entries()) {
    let sample;
    try {
      sample = operation.generate(new Random(`${seed} ${attempt}`), fillsOptional);
      const args = flatArguments(sample.request, tool.flattened.scope, inputSchema);
      arrivals.length = 0;
      const { status, result } = await endpoint.callTool(tool.name, args, {});
      const kind = status === 'refused' ? 'A valid request is refused' : 'The call fails';
      if (status !== 'ok') throw new Failure(kind, result.content[0].text);
      if (arrivals.length !== 1) throw new Failure(kind, `${arrivals.length} requests arrived`);
      await sample.judge(arrivals[0]);
      return fillsOptional;
    } catch (error) {
      invalid = error.kind === NO_REQUEST ? error.message : error.kind && sample?.objection();
      if (!invalid) throw error;
    }
  }
  throw new Failure(NO_REQUEST, invalid);
}

async function check({ corpus, name, ids }) {
  const { filesOf, listen, read } = CORPORA[corpus];
  servers[corpus] ??= await listen();
  const { target, arrivals } = servers[corpus];
  const operations = read(name).filter(({ id }) => !ids || ids.includes(id));
  const counts = { operations: operations.length, portable: 0, unfolded: 0, small: 0, intact: 0, requiredOnly: 0 };
  const failures = [];
  process.send({ operations: operations.map(({ id }) => id) });

  const project = await Project.open({ service: { spec: filesOf(name), target } });
  await project.load();
  const endpoint = project.endpoint();
  const { tools } = (await endpoint.state()).catalog;
  const byId = new Map(tools.map((tool) => [tool.operation.id, tool]));
  for (const operation of operations) {
    let stage = 'No portable tool';
    try {
      const tool = byId.get(operation.id);
      if (!tool || (await endpoint.find(tool.name)) !== tool) throw new Error('it is not in the catalog');
      const published = tool.publish('portable');
      const { inputSchema } = published;
      const [fault] = portableFaults(published);
      if (fault) throw new Error(fault);
      counts.portable++;
      counts.unfolded += !isFolded(tool.flattened.scope);
      counts.small += Buffer.byteLength(JSON.stringify(inputSchema)) < 4000;
      stage = 'An exception';
      const wasFull = await roundTrip({ endpoint, tool, inputSchema, arrivals }, operation, `${name} ${operation.id}`);
      counts.intact++;
      counts.requiredOnly += !wasFull;
    } catch (error) {
      failures.push({ id: operation.id, kind: error instanceof Failure ? error.kind : stage, detail: error.message });
    }
  }
  await project.close();
  return { counts, failures };
}

process.on('disconnect', () => process.exit());
process.on('message', async (job) => process.send(await check(job)));
