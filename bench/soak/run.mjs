import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../../test/real/programs.mjs';
import { HttpClient, StdioClient } from '../support/clients.mjs';
import { CLI, withFolder } from '../support/paths.mjs';
import { Program, using } from '../support/program.mjs';
import { TENANTS, writeConfig, writeDefinitions } from './project.mjs';
import { Traffic } from './traffic.mjs';
import { startGrpcUpstream, startHttpUpstream } from './upstreams.mjs';

const PROBE = new URL('probe.mjs', import.meta.url).href;
/** Compiled code and caches still grow a little after the warm-up. */
const HEAP_SLACK_MB = 3;
const REST_WITHIN_MS = 30_000;
/** Longer than a dropped client's session lasts. */
const IDLE_MS = 2200;

/** What the server holds once `isAtRest` says so, or when time is up. Counting is slow, so it waits for quiet first. */
async function heldAtRest(server, upstreams, isAtRest) {
  const connections = () => upstreams.reduce((sum, { sockets }) => sum + sockets.size, 0);
  const deadline = Date.now() + REST_WITHIN_MS;
  while (connections() > 0 && Date.now() < deadline) await sleep(100);
  for (;;) {
    await sleep(IDLE_MS);
    const held = { ...(await server.ask('count')), connections: connections(), toGrpc: upstreams[1].sockets.size };
    if (isAtRest(held) || Date.now() > deadline) return held;
  }
}

async function exercise({ server, traffic, upstreams, folder, calls }) {
  const events = { reloads: 0, restarts: 0 };
  server.child.stderr.on('data', (chunk) => {
    events.reloads += String(chunk).split('"reloaded"').length - 1;
  });
  let revision = 0;
  const run = (count) => {
    const period = Math.min(count, 5000);
    return traffic.run(count, async (index) => {
      if (index % period === Math.floor(period * 0.1)) writeDefinitions(folder, ++revision);
      if (index % period !== Math.floor(period * 0.8)) return;
      events.restarts++;
      await traffic.disturb(() => Promise.all(upstreams.map((upstream) => upstream.restart())));
    });
  };
  const isIdle = ({ connections }) => connections === 0;
  await run(calls * 0.2);
  const baseline = await heldAtRest(server, upstreams, isIdle);
  await run(calls * 0.8);
  const isBack = (held) =>
    held.sockets <= baseline.sockets &&
    held.timers <= baseline.timers &&
    held.heapMb <= baseline.heapMb + HEAP_SLACK_MB;
  const end = await heldAtRest(server, upstreams, (held) => events.reloads > 0 && isIdle(held) && isBack(held));

  const writes = new Map(upstreams.flatMap((upstream) => [...upstream.writes]));
  const faults = {
    ...traffic.faults,
    repeatedReplies: traffic.everyClient.flatMap(({ strays }) => strays.map((stray) => JSON.stringify(stray))),
    crossed: upstreams[0].crossed,
    repeatedWrites: [...writes].filter(([, count]) => count > 1).map(([token]) => token),
    lostWrites: traffic.acknowledgedWrites.filter((token) => !writes.has(token)),
    leaks: isIdle(baseline) && isIdle(end) && isBack(end) ? [] : [JSON.stringify({ baseline, end })],
  };
  return { endings: traffic.endings, events: { ...events, logins: upstreams[0].logins }, baseline, end, faults };
}

/** Runs a server on `stdio` or `http` through mixed calls and faults. Each list in `faults` should be empty. */
export const soak = (transport, calls) =>
  withFolder(async (folder) => {
    const upstreams = await Promise.all([startHttpUpstream(), startGrpcUpstream()]);
    writeDefinitions(folder, 0);
    const port = transport === 'http' && (await freePort());
    const args = [
      CLI,
      'serve',
      '--config',
      writeConfig(folder, ...upstreams),
      ...(port ? ['--http', String(port)] : ['--toolset', TENANTS[0]]),
    ];
    try {
      return await using(new Program(args, { ipc: true, execArgv: ['--expose-gc', '--import', PROBE] }), (server) => {
        const connect = (tenant) =>
          port ? HttpClient.connect(port, HttpClient, `/mcp/${tenant}`) : new StdioClient(server).initialize();
        return exercise({ server, traffic: new Traffic(connect, Boolean(port)), upstreams, folder, calls });
      });
    } finally {
      for (const upstream of upstreams) upstream.stop();
    }
  });
