import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Agent, fetch } from 'undici';
import { selfSigned } from '../wire/certificate.mjs';
import { startEtcd } from './etcd-server.mjs';
import { freePort, program, startProgram } from './programs.mjs';

/**
 * A kube-apiserver with RBAC on loopback, until `stop` is called. It has no controllers, so no pod ever runs.
 * `tokens.admin` may do anything; `tokens.guest` is a valid user with no role. `ca` is the file to trust.
 */
export async function startKubernetes() {
  const etcd = await startEtcd();
  const folder = mkdtempSync(join(tmpdir(), 'rpc2mcp-kubernetes-'));
  const fileWith = (name, text) => {
    writeFileSync(join(folder, name), text);
    return join(folder, name);
  };
  const tokens = { admin: randomUUID(), guest: randomUUID() };
  const { cert, key } = selfSigned('kubernetes');
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const signingKey = fileWith('accounts.pem', privateKey.export({ type: 'pkcs1', format: 'pem' }));
  const port = await freePort();
  const target = `https://127.0.0.1:${port}`;
  const flags = {
    'etcd-servers': `http://${etcd.address}`,
    'bind-address': '127.0.0.1',
    'advertise-address': '127.0.0.1',
    'secure-port': port,
    'endpoint-reconciler-type': 'none',
    'cert-dir': folder,
    'tls-cert-file': fileWith('cert.pem', cert),
    'tls-private-key-file': fileWith('key.pem', key),
    'token-auth-file': fileWith('tokens.csv', `${tokens.admin},admin,1,system:masters\n${tokens.guest},guest,2\n`),
    'authorization-mode': 'RBAC',
    'service-cluster-ip-range': '10.96.0.0/24',
    'service-account-key-file': signingKey,
    'service-account-signing-key-file': signingKey,
    'service-account-issuer': target,
    'disable-admission-plugins': 'ServiceAccount',
  };

  const dispatcher = new Agent({ connect: { ca: cert } });
  /** Asks the server directly, as its admin. A PATCH is a merge patch. */
  const request = async (method, path, body) => {
    const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
    const headers = { authorization: `Bearer ${tokens.admin}`, 'content-type': type };
    const response = await fetch(target + path, { method, headers, body: body && JSON.stringify(body), dispatcher });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
    return text.startsWith('{') ? JSON.parse(text) : text;
  };
  const cleanUp = async () => {
    await Promise.all([dispatcher.destroy(), etcd.stop()]);
    rmSync(folder, { recursive: true, force: true });
  };
  const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
  const isReady = async () => (await request('GET', '/readyz')) && request('GET', '/api/v1/namespaces/default');
  const server = await startProgram(program('kube-apiserver', 'kubernetes'), args, { isReady }).catch(async (error) => {
    await cleanUp();
    throw error;
  });
  return {
    target,
    spec: `${target}/openapi/v2`,
    ca: flags['tls-cert-file'],
    tokens,
    request,
    stop: () => server.stop().then(cleanUp),
  };
}
