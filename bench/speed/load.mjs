import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import { CLI } from '../support/paths.mjs';
import { Program, startServer } from '../support/program.mjs';

const IN_FLIGHT = 16;

export const script = (name) => fileURLToPath(new URL(name, import.meta.url));
export const serve = (...flags) => new Program([CLI, 'serve', ...flags]);

export async function startUpstream(replyBytes = 1000) {
  const upstream = await startServer(script('http-upstream.mjs'), String(replyBytes));
  return Object.assign(upstream, { url: `http://127.0.0.1:${upstream.port}` });
}

export const assertFromUpstream = (text) => assert.match(text.slice(0, 100), /from upstream/);

export async function repeat(count, call, inFlight = IN_FLIGHT) {
  let next = 0;
  const lane = async () => {
    while (next < count) await call(next++);
  };
  await Promise.all(Array.from({ length: inFlight }, lane));
}

/** The rate of `count` calls, and the program's CPU time for each, after half as many to warm it up. */
export async function throughput(program, count, call, inFlight) {
  await repeat(count / 2, call, inFlight);
  const [startedAt, cpuMs] = [performance.now(), program.cpuMs];
  await repeat(count, call, inFlight);
  return {
    perSecond: (count * 1000) / (performance.now() - startedAt),
    cpuMicros: ((program.cpuMs - cpuMs) * 1000) / count,
    peakMb: program.peakMb,
  };
}
