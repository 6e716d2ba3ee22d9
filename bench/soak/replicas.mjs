import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../../test/real/programs.mjs';
import { repeat } from '../speed/load.mjs';
import { CLI, withFolder } from '../support/paths.mjs';
import { Program, using } from '../support/program.mjs';
import { Random } from '../support/random.mjs';
import { CALLERS, Customer, judgeOrder, newOrder, startShop, writeProject } from './orders.mjs';

const KINDS = ['job', 'each', 'read', 'job', 'write'];
const IN_FLIGHT = 48;
const DISTURB_EVERY_MS = 2500;
/** An order may have to wait out the lease of a killed replica several times. */
const NEVER_ENDS_MS = 300_000;

async function startReplica(config) {
  const port = await freePort();
  const env = { REPLICA: String(port), DRAIN: '25s', XDG_STATE_HOME: dirname(config) };
  const program = new Program([CLI, 'serve', '--config', config, '--http', `127.0.0.1:${port}`], { env });
  const url = `http://127.0.0.1:${port}`;
  while (!(await fetch(`${url}/readyz`).catch(() => ({}))).ok) {
    if (program.child.exitCode !== null) throw new Error(program.stderr);
    await sleep(50);
  }
  return { program, url };
}

/** A kill may end an order only where no server could go on: in a write, or before there is anything to go on from. */
function isStranded({ id, isOk, text, handles }, shop, wasKillNear) {
  if (isOk || (text === undefined && !shop.writes.has(id))) return false;
  const hadNoHandle = handles.length === 0 && (text === undefined || text.includes('stopped before it ended'));
  return !wasKillNear || !(hadNoHandle || /stopped during a write.*may have taken effect/s.test(text));
}

async function exercise(config, shop, count) {
  const random = new Random('replicas');
  const live = [await startReplica(config), await startReplica(config)];
  const customers = CALLERS.map((name) => new Customer(name, () => random.pick(live).url));
  const counts = { 'Orders finished': 0, 'Orders cut short': 0, Edits: 0, Stops: 0, Kills: 0 };
  const stranded = [];
  const altered = [];
  const orders = [];
  let isOver = false;

  async function disturb() {
    for (await sleep(DISTURB_EVERY_MS); !isOver; await sleep(DISTURB_EVERY_MS)) {
      live.push(await startReplica(config));
      const { program } = live.shift();
      const isKill = counts.Kills < counts.Stops;
      counts[isKill ? 'Kills' : 'Stops']++;
      program.child.kill(isKill ? 'SIGKILL' : 'SIGTERM');
      await program.closed;
    }
  }

  async function place(index) {
    const customer = random.pick(customers);
    const order = newOrder(`o${index}`, customer.name);
    orders.push(order);
    const killsBefore = counts.Kills;
    const late = sleep(NEVER_ENDS_MS, undefined, { ref: false });
    const hasEnded = await Promise.race([customer.order(order, random.pick(['call', 'task'])), late]);
    if (!hasEnded || isStranded(order, shop, counts.Kills > killsBefore)) stranded.push(`${order.id}: ${order.text}`);
    else counts[order.isOk ? 'Orders finished' : 'Orders cut short']++;
    if (order.handles[0]) await customer.call('wait_for_job', { handle: order.handles[0] });
    await customer.edit(`note ${index}`, random.pick(['call', 'code', 'steps']));
    counts.Edits++;
    altered.push(...shop.altered());
  }

  const disturbing = disturb();
  try {
    await repeat(count, place, IN_FLIGHT);
  } finally {
    isOver = true;
    await disturbing;
    await Promise.all(live.map(({ program }) => program.stop()));
  }
  const judged = orders.map((order) => judgeOrder(order, shop, KINDS));
  const all = (kind) => judged.flatMap((faults) => faults[kind]);
  const faults = {
    altered: [...new Set(altered), ...all('altered')],
    repeatedWrites: all('repeatedWrites'),
    stranded,
    misreported: all('misreported'),
    crossed: all('crossed'),
    leaks: customers.flatMap(({ leaks }) => leaks),
  };
  return { counts, faults };
}

/** Orders and edits on replicas that share `store`, and are stopped and killed. Each list in `faults` should be empty. */
export function soakReplicas(orders, store) {
  return using(startShop({ polls: 8 }), (shop) =>
    withFolder((folder) => {
      const config = writeProject(folder, shop, KINDS, { store, handleAfter: '300ms', taskAfter: '50ms' });
      return exercise(config, shop, orders);
    }),
  );
}
