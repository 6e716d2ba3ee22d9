import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { freePort, program, startProgram } from './programs.mjs';

/** Temporal's development server on loopback, in memory, with the namespace `default`, until `stop` is called. */
export async function startTemporal() {
  const port = await freePort();
  const address = `127.0.0.1:${port}`;
  /** What Temporal's own client says, as JSON. */
  const cli = async (...words) => {
    const { stdout } = await promisify(execFile)(program('temporal'), [...words, '--address', address, '-o', 'json']);
    return JSON.parse(stdout);
  };
  const args = ['server', 'start-dev', '--headless', '--ip', '127.0.0.1', '--port', String(port)];
  const noVersionCheck = ['--dynamic-config-value', 'frontend.enableServerVersionCheck=false'];
  const { stop } = await startProgram(program('temporal'), [...args, ...noVersionCheck], {
    isReady: () => cli('workflow', 'count'),
  });
  return { target: `grpc://${address}`, address, cli, stop };
}
