// Pieces of TypeScript. Text from a definition stays text in each of them.
import type { Json } from '../../model/json.js';

export const propertyKey = (name: string): string => (/^[A-Za-z_$][\w$]*$/.test(name) ? name : JSON.stringify(name));

export const docComment = (text: string): string => `/** ${text.replaceAll('*/', '*\\/').replace(/\s+/g, ' ')} */`;

export const unionOf = (types: readonly string[]): string => [...new Set(types)].join(' | ') || 'unknown';

export const arrayOf = (type: string): string =>
  /^(?:\w+(?:\[\])*|\{[^|]*\})$/.test(type) ? `${type}[]` : `(${type})[]`;

/** A JSON Schema type that has no inside. */
export const scalarType = (type: string): string => (type === 'integer' ? 'number' : type);

export const literalsOf = (values: readonly Json[]): string[] => values.map((value) => JSON.stringify(value));
