// The peak memory of a whole server that has downloaded one large file.
import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { StdioClient } from '../support/clients.mjs';
import { atMost, interleaved, table } from '../support/figures.mjs';
import { withFolder } from '../support/paths.mjs';
import { startServer, using } from '../support/program.mjs';
import { script, serve } from './load.mjs';

const FILE_MB = 60;
const FILE_BYTES = FILE_MB * 2 ** 20;
const FILES = {
  'api.json': { openapi: '3.0.3', paths: { '/file': { get: { operationId: 'download', responses: {} } } } },
  'join.json': { tools: { download: { operation: 'store.Files/Download', stream: { join: 'data' } } } },
};
const CASES = [
  ['HTTP', { kind: 'sized' }],
  ['HTTP, of unknown length', { kind: 'chunked' }],
  ['HTTP, saved under `server.files`', { kind: 'sized', server: { files: 'files' } }],
  ['HTTP, a log as text', { kind: 'text' }],
  ['gRPC, joined from chunks of 64 KB', { kind: 'grpc' }],
];

function measure(folder, { kind, server }) {
  return using(startServer(script('download-upstream.mjs'), kind, String(FILE_BYTES)), ({ port }) => {
    const service =
      kind === 'grpc'
        ? { spec: script('download.proto'), mapping: 'join.json', target: `grpc://127.0.0.1:${port}` }
        : { spec: 'api.json', target: `http://127.0.0.1:${port}` };
    const config = join(folder, 'rpc2mcp.json');
    writeFileSync(config, JSON.stringify({ services: { store: { ...service, prefix: '' } }, server }));
    return using(serve('--config', config), async (program) => {
      const client = await new StdioClient(program).initialize();
      const { content } = await client.request('tools/call', { name: 'download', arguments: {} });
      assert.match(content.at(-1).text, new RegExp(`${FILE_BYTES} .*handle: `, 's'));
      return { peakMb: program.peakMb };
    });
  });
}

export const download = (rounds = 3) =>
  withFolder(async (folder) => {
    for (const [name, content] of Object.entries(FILES)) writeFileSync(join(folder, name), JSON.stringify(content));
    mkdirSync(join(folder, 'files'));
    const peaks = await interleaved(rounds, CASES, ([, input]) => measure(folder, input));
    const rows = peaks.map(({ peakMb }, at) => [CASES[at][0], peakMb, peakMb / FILE_MB, atMost(4)(peakMb / FILE_MB)]);
    return table([`A file of ${FILE_MB} MB`, 'Peak memory, MB', 'Times its size', 'Goal'], rows);
  });
