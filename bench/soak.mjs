// Usage: npm run bench:soak -- [--calls N] [--write]
import { parseArgs } from 'node:util';
import { soak } from './soak/run.mjs';
import { figure, table } from './support/figures.mjs';
import { record } from './support/record.mjs';

const FAULTS = {
  unended: 'Calls that never ended',
  repeatedReplies: 'Second replies',
  misdelivered: "Replies that were another caller's, or incomplete",
  repeatedWrites: 'Writes that arrived twice',
  lostWrites: 'Writes that succeeded and never arrived',
  failedWithoutCause: 'Healthy calls that failed',
  leaks: 'Failures to return to the baseline',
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

for (const [kind, details] of runs.flatMap(({ faults }) => Object.entries(faults))) {
  for (const detail of details.slice(0, 5)) console.error(`${kind}: ${detail}`);
  if (details.length > 0) process.exitCode = 1;
}
