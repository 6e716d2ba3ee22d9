import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../../test/real/programs.mjs';
import { CallersClient, callerNames, startWorld } from '../support/callers.mjs';
import { HttpClient } from '../support/clients.mjs';
import { atLeast, atMost, interleaved, table } from '../support/figures.mjs';
import { CLI, withFolder } from '../support/paths.mjs';
import { Program, using } from '../support/program.mjs';
import { repeat, script, throughput } from './load.mjs';

const CALLERS = 10_000;
const CALLS = 4000;
const WARM_UP = 2000;
const FORGET_AFTER_MS = 3000;
const PROBED = { ipc: true, execArgv: ['--expose-gc', '--import', script('../soak/probe.mjs')] };

/** Gives `use` a server with one way to authenticate, and `call(index)`, which calls it as that caller. */
function withServer({ world, names, inbound }, way, { service, ...options }, use) {
  return withFolder(async (folder) => {
    const [config, port] = [world.writeConfig(folder, [way], names, { service }), await freePort()];
    const started = new Program([CLI, 'serve', '--config', config, '--http', String(port)], options);
    return using(started, (server) =>
      using(HttpClient.connect(port, CallersClient), (client) =>
        use(server, async (index) => {
          const { content } = await client.callAs(inbound[index % CALLERS], `${way}_me`);
          assert.ok(
            content[0].text.includes(`"${way === 'static' ? 'everyone' : names[index % CALLERS]}"`),
            content[0].text,
          );
        }),
      ),
    );
  });
}

/** What a server gains from one call by each caller, after `restMs`. */
function gain(setting, way, service, restMs = 0) {
  return withServer(setting, way, { ...PROBED, service }, async (server, call) => {
    await repeat(WARM_UP, () => call(0));
    const before = await server.ask('count');
    await repeat(CALLERS, call);
    await sleep(restMs);
    const after = await server.ask('count');
    return { heap: after.heapMb - before.heapMb, resident: after.residentMb - before.residentMb };
  });
}

async function memoryRows(setting, way, label) {
  const held = await gain(setting, way);
  const { heap } = await gain(setting, way, { forgetAfter: `${FORGET_AFTER_MS}ms` }, FORGET_AFTER_MS * 2);
  return [
    [`${label}: resident MB added`, held.resident, atMost(100)(held.resident)],
    [`${label}: heap MB added`, held.heap, ''],
    [`${label}: heap MB left once they are idle`, heap, atMost(3)(heap)],
  ];
}

/** Both servers stay up, so that every round finds all tokens held. */
function rateRows(setting, rounds) {
  return withServer(setting, 'static', {}, (...fixed) =>
    withServer(setting, 'exchange', {}, async (...held) => {
      for (const [, call] of [fixed, held]) await repeat(CALLERS, call);
      const granted = setting.world.counts().exchanges;
      let next = 0;
      const [a, b] = await interleaved(rounds, [fixed, held], ([server, call]) =>
        throughput(server, CALLS, () => call(next++)),
      );
      assert.equal(setting.world.counts().exchanges, granted);
      return [
        ['Calls a second with a static token', a.perSecond, ''],
        ["Calls a second with each caller's held token", b.perSecond, ''],
        ['Held ÷ static', b.perSecond / a.perSecond, atLeast(0.9)(b.perSecond / a.perSecond)],
        ['The same, by CPU time for a call', a.cpuMicros / b.cpuMicros, ''],
      ];
    }),
  );
}

export const identity = (rounds = 5) =>
  using(startWorld({ lifetimeMs: 3_600_000 }), async (world) => {
    const names = callerNames(CALLERS);
    const setting = { world, names, inbound: await Promise.all(names.map((name) => world.issuer.issue(name))) };
    const rows = [
      ...(await rateRows(setting, rounds)),
      ...(await memoryRows(setting, 'exchange', 'Exchanged tokens')),
      ...(await memoryRows(setting, 'login', 'Login sessions')),
    ];
    return table(['With 10,000 callers', 'Figure', 'Goal'], rows);
  });
