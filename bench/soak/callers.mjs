import { dirname } from 'node:path';
import { createInterface } from 'node:readline';
import { freePort } from '../../test/real/programs.mjs';
import { repeat } from '../speed/load.mjs';
import { CallersClient, callerNames, SECRET_MARK, startWorld } from '../support/callers.mjs';
import { HttpClient } from '../support/clients.mjs';
import { CLI, withFolder } from '../support/paths.mjs';
import { Program, using } from '../support/program.mjs';
import { Random } from '../support/random.mjs';
import { TENANTS } from './project.mjs';

const WAYS = ['exchange', 'login', 'signIn'];
const IN_FLIGHT = 48;
/** Of the service's tokens and sessions. */
const LIFETIME_MS = 4000;
/** A caller's own token, which is a JWT, or any other secret. */
const SECRET = new RegExp(`eyJ|${SECRET_MARK}`);

async function startReplica(config, onLogLine) {
  const port = await freePort();
  const server = new Program([CLI, 'serve', '--config', config, '--http', String(port), '--log-level', 'debug'], {
    env: { XDG_STATE_HOME: dirname(config) },
  });
  createInterface({ input: server.child.stderr }).on('line', onLogLine);
  const connect = (tenant) => HttpClient.connect(port, CallersClient, `/mcp/${tenant}`);
  const clients = await Promise.all(TENANTS.map(connect));
  const stop = () => {
    for (const client of clients) client.stop();
    return server.stop();
  };
  return { clients, stop };
}

/**
 * Many callers in two tenants, spread over two replicas. They share `store`, or else the file of sign-ins. Each list in
 * `faults` should be empty.
 */
export async function soakCallers(callers, calls, store) {
  const random = new Random('callers');
  const names = callerNames(callers);
  const faults = { asAnother: [], misnamed: [], secrets: [], failedWithoutCause: [] };
  const endings = { ok: 0, failed: 0 };

  function checkLogLine(line) {
    if (SECRET.test(line)) faults.secrets.push(`log: ${line}`);
    const { message, status, caller, credential } = line.startsWith('{') ? JSON.parse(line) : {};
    if (message === 'call' && status === 'ok' && credential?.split(':')[1] !== caller) faults.misnamed.push(line);
  }

  function judge(name, tenant, startedAt, { isError, content }) {
    const text = content.map((block) => block.text).join('\n');
    endings[isError ? 'failed' : 'ok']++;
    if (SECRET.test(text)) faults.secrets.push(`result: ${text}`);
    // On a busy machine even a fresh credential can run out on its way.
    const isLate = text.includes('401') && Date.now() - startedAt > LIFETIME_MS / 2;
    if (isError) return isLate || text.includes('invalid_grant') || faults.failedWithoutCause.push(text);
    const { user, tenant: told, seen = `${name}@${tenant}` } = JSON.parse(content[0].text);
    if (user !== name || told !== tenant || seen !== `${name}@${tenant}`)
      faults.asAnother.push(`${name}@${tenant}: ${text}`);
  }

  async function run(world, replicas) {
    const inbound = new Map();
    await repeat(callers, async (index) => {
      const name = names[index];
      const { content } = await random.pick(replicas).clients[0].callAs(await world.issuer.issue(name), 'signIn_me');
      const page = await world.signIn(/^http\S+$/m.exec(content[0].text)[0], name);
      if (SECRET.test(page)) faults.secrets.push(`page: ${page}`);
    });
    // Each caller makes a few calls at once, and now and then comes with a new token.
    const burst = async (index) => {
      const name = index < callers ? names[index] : random.pick(names);
      if (!inbound.has(name) || random.int(1, 10) === 1) inbound.set(name, world.issuer.issue(name));
      const token = await inbound.get(name);
      const call = async () => {
        const [at, startedAt] = [random.int(0, TENANTS.length - 1), Date.now()];
        const result = await random.pick(replicas).clients[at].callAs(token, `${random.pick(WAYS)}_me`);
        judge(name, TENANTS[at], startedAt, result);
      };
      await Promise.all([call(), call(), call(), call()]);
    };
    await repeat(calls / 4, burst, IN_FLIGHT / 4);
    const events = { callers: inbound.size, ...world.counts() };
    return { endings, events, faults: { ...faults, forwarded: world.inboundSeen, spentTwice: world.spentTwice } };
  }

  const failsNow = () => random.int(1, 50) === 1;
  return using(startWorld({ lifetimeMs: LIFETIME_MS, quotes: true, failsNow }), (world) =>
    withFolder((folder) => {
      const config = world.writeConfig(folder, WAYS, names, {
        service: { headers: { 'X-Tenant': { from: 'vars.tenant' } }, forgetAfter: '10s' },
        server: { store, secret: `${SECRET_MARK}-that-both-replicas-are-sealed-with` },
        toolsets: Object.fromEntries(TENANTS.map((tenant) => [tenant, { vars: { tenant } }])),
      });
      return using(startReplica(config, checkLogLine), (first) =>
        using(startReplica(config, checkLogLine), (second) => run(world, [first, second])),
      );
    }),
  );
}
