import { cpus, loadavg, totalmem } from 'node:os';

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** Runs each contender once a round, in an order that alternates. Gives each one's medians. */
export async function interleaved(rounds, contenders, measure) {
  const samples = contenders.map(() => []);
  for (let round = 0; round < rounds; round++) {
    const order = [...contenders.keys()];
    for (const index of round % 2 ? order.reverse() : order) samples[index].push(await measure(contenders[index]));
  }
  return samples.map((runs) =>
    Object.fromEntries(Object.keys(runs[0]).map((key) => [key, median(runs.map((run) => run[key]))])),
  );
}

export function figure(value) {
  if (typeof value !== 'number') return value;
  const digits = Number.isInteger(value) || Math.abs(value) >= 100 ? 0 : Math.abs(value) >= 10 ? 1 : 2;
  return value.toLocaleString('en-US', { minimumFractionDigits: digits, maximumFractionDigits: digits });
}

/** Rounded down, so that 100% means all. */
export const percent = (part, whole) => `${(Math.floor((part / whole) * 10_000) / 100).toFixed(2)}%`;

export const atMost = (limit) => (value) => `at most ${figure(limit)}: ${value <= limit ? 'met' : '**not met**'}`;
export const atLeast = (limit) => (value) => `at least ${figure(limit)}: ${value >= limit ? 'met' : '**not met**'}`;

export const ratioRow = (label, ours, theirs, goal) => [
  label,
  ours,
  theirs,
  ours / theirs,
  goal?.(ours / theirs) ?? '',
];

export function table(head, rows) {
  return [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.map(figure).join(' | ')} |`).join('\n');
}

export function hardware() {
  const memory = Math.round(totalmem() / 2 ** 30);
  return `${cpus().length} cores of ${cpus()[0].model}, ${memory} GB, Linux, Node ${process.versions.node}, load ${loadavg()[0].toFixed(1)} at the start.`;
}
