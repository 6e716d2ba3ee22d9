import { getOwn, isObject, type WireObject, type WireValue } from '../../../model/json.js';
import { fieldStyle, styleOf } from '../describe/parameters.js';
import { asNode, asText, type Node } from '../document/node.js';
import { kindOf } from '../media-type.js';
import { forField, toQueryPairs } from './styles.js';

const PLAIN = styleOf({}, 'query');
const AS_JSON = { ...PLAIN, mediaType: 'application/json' };

export const contentTypeOf = (encoding: Node, name: string): string | undefined =>
  asText(asNode(getOwn(encoding, name)).contentType);

/** Without a style, OpenAPI repeats a list's name for each item and writes an object as JSON. */
function fieldPairs(name: string, value: WireValue, encoding: Node): string[] {
  const style = fieldStyle(encoding, name);
  if (style) return toQueryPairs(name, value, style);
  if (kindOf(contentTypeOf(encoding, name) ?? '') === 'json') return toQueryPairs(name, value, AS_JSON);
  const items = Array.isArray(value) ? value : [value];
  return items.flatMap((item) => toQueryPairs(name, item, isObject(item) || Array.isArray(item) ? AS_JSON : PLAIN));
}

/** The `name=value` pairs of `application/x-www-form-urlencoded`. */
export function formPairs(location: 'body' | 'query', fields: WireObject, encoding: Node): string[] {
  return Object.entries(fields).flatMap(([name, value]) =>
    forField(location, name, () => fieldPairs(name, value, encoding)),
  );
}
