import { mkdirSync, mkdtempSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { ROOT } from '../support/paths.mjs';
import { Program } from '../support/program.mjs';
import * as openapi from './openapi/index.mjs';
import * as protobuf from './protobuf/index.mjs';
import * as wsdl from './wsdl/index.mjs';

export const CORPORA = { openapi, protobuf, wsdl };

const WORKER = fileURLToPath(new URL('worker.mjs', import.meta.url));
const WORKERS = 2;
const hangAfterMs = (operations) => 120_000 + operations * 50;

export const everyDefinition = () =>
  Object.entries(CORPORA).flatMap(([corpus, { definitions }]) => definitions().map((name) => ({ corpus, name })));

/** A worker that crashes or hangs fails every operation of its definition. */
async function checkIn(worker, job) {
  const { operations } = await worker.ask(job);
  const timer = setTimeout(() => worker.stop(), hangAfterMs(operations.length));
  try {
    return await worker.ask();
  } catch {
    const detail = /^\w*Error.*/m.exec(worker.stderr)?.[0] ?? 'no answer in time';
    const failures = operations.map((id) => ({ id, kind: 'A crash or a hang', detail }));
    return { counts: { operations: operations.length }, failures, crashed: true };
  } finally {
    clearTimeout(timer);
  }
}

/** Gives each job with its `counts` and `failures`. A job's `ids` narrow it to those operations. */
export async function runCorpus(jobs, onDone = () => {}) {
  // The bindings are not public, so the workers use the source. Under the project's root, it finds its packages.
  mkdirSync(join(ROOT, '.cache'), { recursive: true });
  const folder = mkdtempSync(join(ROOT, '.cache/corpus-'));
  const outfile = join(folder, 'project.mjs');
  const entryPoints = [join(ROOT, 'src/app/project.ts')];
  const sizeOf = ({ corpus, name }) =>
    CORPORA[corpus].filesOf(name).reduce((sum, file) => sum + statSync(file).size, 0);
  const waiting = jobs.map((job) => [job, sizeOf(job)]).sort(([, a], [, b]) => a - b);
  const results = new Map();
  const lane = async () => {
    let worker;
    while (waiting.length > 0) {
      const [job] = waiting.pop();
      worker ??= new Program([WORKER, outfile], { ipc: true });
      results.set(job, { ...job, ...(await checkIn(worker, job)) });
      onDone(results.get(job), results.size);
      if (results.get(job).crashed) worker = undefined;
    }
    await worker?.stop();
  };
  try {
    await build({ entryPoints, outfile, bundle: true, format: 'esm', platform: 'node', packages: 'external' });
    await Promise.all(Array.from({ length: WORKERS }, lane));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
  return jobs.map((job) => results.get(job));
}
