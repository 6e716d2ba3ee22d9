import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { freePort, packageFile, program, startProgram } from './programs.mjs';

export const ETCD_PROTO = packageFile('etcd3/proto/rpc.proto');

/**
 * A one-member etcd on loopback, until `stop` is called. With `tls: {ca, cert, key}` (file paths) it demands a
 * client certificate that `ca` signed.
 */
export async function startEtcd({ tls } = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'rpc2mcp-etcd-'));
  const address = `127.0.0.1:${await freePort()}`;
  const clientUrl = `${tls ? 'https' : 'http'}://${address}`;
  const peerUrl = `http://127.0.0.1:${await freePort()}`;
  const flags = {
    'data-dir': join(folder, 'data'),
    'listen-client-urls': clientUrl,
    'advertise-client-urls': clientUrl,
    'listen-peer-urls': peerUrl,
    'initial-advertise-peer-urls': peerUrl,
    'initial-cluster': `default=${peerUrl}`,
    'unsafe-no-fsync': true,
    ...(tls && { 'cert-file': tls.cert, 'key-file': tls.key, 'trusted-ca-file': tls.ca, 'client-cert-auth': true }),
  };
  const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
  const { stop } = await startProgram(program('etcd'), args, {
    isReady: (output) => output.includes('ready to serve client requests'),
  });
  return {
    target: `${tls ? 'grpcs' : 'grpc'}://${address}`,
    address,
    spec: ETCD_PROTO,
    /** What etcd's own client prints. */
    etcdctl: async (...words) =>
      (await promisify(execFile)(program('etcdctl'), ['--endpoints', clientUrl, ...words])).stdout,
    async stop() {
      await stop();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
