import { randomUUID } from 'node:crypto';
import { onTestFinished } from 'vitest';
import { folderWith } from '../support/cli.mjs';
import { freePort, startProgram } from './programs.mjs';

/** aria2's JSON-RPC server on loopback, for one test. Every download starts paused, so it fetches nothing. */
export async function startAria2() {
  const [port, secret] = [await freePort(), randomUUID()];
  const url = `http://127.0.0.1:${port}`;
  const rpc = async (method, ...params) => {
    const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method, params: [`token:${secret}`, ...params] });
    const { result, error } = await (await fetch(`${url}/jsonrpc`, { method: 'POST', body })).json();
    if (error) throw new Error(error.message);
    return result;
  };
  const args = [
    ...['--no-conf', '--enable-rpc', '--rpc-listen-all=false', `--rpc-listen-port=${port}`, `--rpc-secret=${secret}`],
    ...['--enable-dht=false', '--disable-ipv6', '--pause', `--dir=${folderWith()}`],
  ];
  const { stop } = await startProgram('aria2c', args, { isReady: () => rpc('aria2.getVersion') });
  onTestFinished(() => stop());
  return { url, secret, rpc };
}
