// Usage: npm run bench:soak -- [--calls N] [--write]

import { parseArgs } from 'node:util';
import { startRedis } from '../test/real/redis-server.mjs';
import { soakCallers } from './soak/callers.mjs';
import { soakReplicas } from './soak/replicas.mjs';
import { soak } from './soak/run.mjs';
import { figure, table } from './support/figures.mjs';
import { using } from './support/program.mjs';
import { record } from './support/record.mjs';

const FAULTS = {
  unended: 'Calls that never ended',
  repeatedReplies: 'Second replies',
  misdelivered: "Replies that were another caller's, or incomplete",
  crossed: "Requests with the other tenant's header or cookie",
  repeatedWrites: 'Writes that arrived twice',
  lostWrites: 'Writes that succeeded and never arrived',
  failedWithoutCause: 'Healthy calls that failed',
  leaks: 'Failures to return to the baseline',
};

const CALLER_FAULTS = {
  asAnother: 'Calls made as another caller or tenant, or with their cookie',
  misnamed: 'Audit lines that name the wrong credential',
  forwarded: "Requests that carried a caller's own token",
  spentTwice: 'Refresh tokens that were spent twice',
  secrets: 'Log lines and results with a secret',
  failedWithoutCause: 'Healthy calls that failed',
};

const REPLICA_FAULTS = {
  altered: 'Records and values that were altered',
  repeatedWrites: 'Writes that arrived twice',
  stranded: 'Runs that were stranded',
  misreported: 'Outcomes that misreport their writes',
  crossed: 'Writes made as another caller',
  leaks: 'Results with a hidden value',
};

const { values } = parseArgs({ options: { calls: { type: 'string', default: '100000' }, write: { type: 'boolean' } } });
const calls = Math.ceil(Number(values.calls) / 10) * 5;
if (!(calls >= 500)) {
  console.error('--calls takes a number of at least 1000.');
  process.exit(2);
}

const runs = [await soak('stdio', calls), await soak('http', calls)];
const change = (key) => (run) => `${figure(run.baseline[key])} → ${figure(run.end[key])}`;
const rows = [
  ['Calls', () => calls],
  ...Object.keys(runs[0].endings).map((ending) => [`Ended as ${ending}`, (run) => run.endings[ending]]),
  ['Reloads', (run) => run.events.reloads],
  ['Upstream restarts', (run) => run.events.restarts],
  ['Logins', (run) => run.events.logins],
  ['Heap at rest, MB', change('heapMb')],
  ['Sockets held', change('sockets')],
  ['Timers held', change('timers')],
  ['Upstream connections', change('connections')],
  ...Object.entries(FAULTS).map(([key, label]) => [label, (run) => run.faults[key].length]),
];
record(
  'soak',
  table(
    ['Measure', 'stdio', 'Streamable HTTP'],
    rows.map(([label, cell]) => [label, ...runs.map(cell)]),
  ),
  values.write,
);

const many = await using(startRedis(), ({ url }) => soakCallers(1000, Math.max(4000, calls), url));
record(
  'callers',
  table(
    ['Measure', 'Two replicas'],
    [
      ['Callers', many.events.callers],
      ...Object.entries(many.endings).map(([ending, count]) => [`Calls that ended as ${ending}`, count]),
      ['Exchanges', many.events.exchanges],
      ['Refreshed sign-ins', many.events.refreshes],
      ['Logins', many.events.logins],
      ...Object.entries(CALLER_FAULTS).map(([key, label]) => [label, many.faults[key].length]),
    ],
  ),
  values.write,
);

const orders = await using(startRedis(), ({ url }) => soakReplicas(Math.max(60, calls / 250), url));
record(
  'replicas',
  table(
    ['Measure', 'Two replicas'],
    [
      ...Object.entries(orders.counts),
      ...Object.entries(REPLICA_FAULTS).map(([key, label]) => [label, orders.faults[key].length]),
    ],
  ),
  values.write,
);

for (const [kind, details] of [...runs, many, orders].flatMap(({ faults }) => Object.entries(faults))) {
  for (const detail of details.slice(0, 5)) console.error(`${kind}: ${detail}`);
  if (details.length > 0) process.exitCode = 1;
}
