import * as z from 'zod';
import { configFormat } from '../config/format.js';
import { mappingFormat } from '../mapping/format.js';
import { testFormat } from './test/format.js';

function schemaText(title: string, format: z.ZodType): string {
  // Draft 7 is the newest that every YAML editor reads.
  const { $schema, ...schema } = z.toJSONSchema(format, { io: 'input', target: 'draft-7' });
  return `${JSON.stringify({ $schema, title, ...schema }, null, 2)}\n`;
}

/** The JSON Schemas of the config, mapping and test formats, by file name. */
export function schemaFiles(): Record<`${'config' | 'mapping' | 'test'}.schema.json`, string> {
  return {
    'config.schema.json': schemaText('rpc2mcp config', configFormat),
    'mapping.schema.json': schemaText('rpc2mcp mapping', mappingFormat),
    'test.schema.json': schemaText('rpc2mcp tests', testFormat),
  };
}
