// Usage: npm run bench -- [PART...] [--rounds N] [--write]

import { parseArgs } from 'node:util';
import { code } from './speed/code.mjs';
import { download } from './speed/download.mjs';
import { dubbo } from './speed/dubbo.mjs';
import { graphql } from './speed/graphql.mjs';
import { growth } from './speed/growth.mjs';
import { grpc } from './speed/grpc.mjs';
import { identity } from './speed/identity.mjs';
import { largest } from './speed/largest.mjs';
import { odata } from './speed/odata.mjs';
import { page } from './speed/page.mjs';
import { http, modern, start, stdio, tokens } from './speed/peer.mjs';
import { results } from './speed/results.mjs';
import { soap } from './speed/soap.mjs';
import { hardware } from './support/figures.mjs';
import { record } from './support/record.mjs';

const PARTS = {
  start,
  tokens,
  stdio,
  http,
  modern,
  grpc,
  dubbo,
  identity,
  soap,
  graphql,
  odata,
  largest,
  code,
  results,
  page,
  download,
  growth,
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { rounds: { type: 'string' }, write: { type: 'boolean' } },
});
const rounds = values.rounds && Number(values.rounds);
if (positionals.some((name) => !Object.hasOwn(PARTS, name)) || !((rounds ?? 1) >= 1)) {
  console.error(`Usage: npm run bench -- [${Object.keys(PARTS).join('|')}]... [--rounds N] [--write]`);
  process.exit(2);
}

record('hardware', hardware(), values.write);
for (const name of positionals.length > 0 ? positionals : Object.keys(PARTS)) {
  record(name, await PARTS[name](rounds), values.write);
}
