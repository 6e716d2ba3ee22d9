import type { JsonObject } from '../model/json.js';
import { joinSentences } from './prose.js';

/** A sentence that says in words what the portable schema cannot say with keywords. */
export interface SchemaSentence {
  text: string;
  /**
   * - `null`: that null is allowed, and nothing else.
   * - `type`: the further types, the long enum or the encoding that a richer schema would state itself.
   * - `meaning`: what values or positions stand for.
   */
  about: 'null' | 'type' | 'meaning';
}

export interface DescriptionParts {
  opening: readonly (string | false | undefined)[];
  sentences: readonly SchemaSentence[];
  closing: string | undefined;
}

/** Kept beside the schemas, which are published as they are. Only those with sentences have an entry. */
const partsBySchema = new WeakMap<JsonObject, DescriptionParts>();

function join({ opening, sentences, closing }: DescriptionParts): string {
  return joinSentences([...opening, sentences.map(({ text }) => text).join(' '), closing]);
}

/** Gives an argument's schema its description. */
export function setDescription(schema: JsonObject, parts: DescriptionParts): void {
  const description = join(parts);
  if (description) schema.description = description;
  if (parts.sentences.length > 0) partsBySchema.set(schema, parts);
}

/** An argument's description, for a schema that says some of it with keywords. `schema` must be no copy. */
export function descriptionWithout(schema: JsonObject, ...leftOut: SchemaSentence['about'][]): string {
  const parts = partsBySchema.get(schema);
  if (!parts) return typeof schema.description === 'string' ? schema.description : '';
  return join({ ...parts, sentences: parts.sentences.filter(({ about }) => !leftOut.includes(about)) });
}
