import type { Adapter, DefinitionSample } from '../../model/adapter.js';
import type { Service } from '../../model/service.js';

const EDMX_ROOT = /<(?:[\w.-]+:)?Edmx[\s>]/;
/** Room for a licence in a comment before the root. */
const SAMPLE_BYTES = 64 * 1024;

function isCsdl({ bytes }: DefinitionSample): boolean {
  // Without its zero bytes, UTF-16 reads as the ASCII that is looked for.
  const start = bytes.toString('latin1', 0, SAMPLE_BYTES).replaceAll('\0', '');
  return /^[\s\x80-\xff]*</.test(start) && EDMX_ROOT.test(start);
}

export const odata = {
  name: 'odata',
  reads: 'CSDL Metadata, version 2 or 4',
  // With `protocol` set, the target is enough: a service describes itself.
  accepts: ({ protocol }): boolean => protocol === 'odata',
  fileNames: /(?:(?:\$|%24)metadata\/?|\.edmx|\.csdl)$/i,
  recognises: isCsdl,
  exampleTarget: 'http://127.0.0.1:8080/odata/Sales',
  load: async (...args): Promise<Service> => (await import('./index.js')).loadOData(...args),
} satisfies Adapter;
