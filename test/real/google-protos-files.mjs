import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { withoutComments } from '../../src/adapters/grpc/proto-text.js';
import { packageFile } from './programs.mjs';

export const GOOGLE_PROTOS = packageFile('google-proto-files');

/** Every file of google-proto-files that declares a service, with the number of its methods, counted from its text. */
export function serviceFiles() {
  return readdirSync(GOOGLE_PROTOS, { recursive: true })
    .filter((name) => /^(?:google|grafeas)\b.*\.proto$/.test(name))
    .sort()
    .map((name) => {
      const text = withoutComments(readFileSync(join(GOOGLE_PROTOS, name), 'utf8'));
      return { name, methods: text.match(/^\s*rpc\s+\w+\s*\(/gm)?.length ?? 0 };
    })
    .filter(({ methods }) => methods > 0);
}
