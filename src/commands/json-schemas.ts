import * as z from 'zod';
import { configFormat } from '../config/format.js';
import { mappingFormat } from '../mapping/format.js';

function schemaText(title: string, format: z.ZodType): string {
  // Draft 7 is the newest that every YAML editor reads.
  const { $schema, ...schema } = z.toJSONSchema(format, { io: 'input', target: 'draft-7' });
  return `${JSON.stringify({ $schema, title, ...schema }, null, 2)}\n`;
}

/** The JSON Schemas of the config and mapping formats, by file name. */
export function schemaFiles(): Record<'config.schema.json' | 'mapping.schema.json', string> {
  return {
    'config.schema.json': schemaText('rpc2mcp config', configFormat),
    'mapping.schema.json': schemaText('rpc2mcp mapping', mappingFormat),
  };
}
