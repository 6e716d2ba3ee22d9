import { getOwn, isObject, type WireObject, type WireValue } from '../../../model/json.js';
import type { RequestBody } from '../describe/layout.js';
import { fieldStyle, styleOf } from '../describe/parameters.js';
import { asNode, asText, type Node } from '../document/node.js';
import { kindOf } from '../media-type.js';
import { forField, toQueryPairs } from './styles.js';

const PLAIN = styleOf({}, 'query');
const AS_JSON = { ...PLAIN, mediaType: 'application/json' };

const contentTypeOf = (encoding: Node, name: string): string | undefined =>
  asText(asNode(getOwn(encoding, name)).contentType);

/** Without a style, OpenAPI repeats a list's name for each item and writes an object as JSON. */
function fieldPairs(name: string, value: WireValue, { encoding, typesEachItem }: RequestBody): string[] {
  const style = fieldStyle(encoding, name);
  if (style) return toQueryPairs(name, value, style);
  const isJson = kindOf(contentTypeOf(encoding, name) ?? '') === 'json';
  const items = Array.isArray(value) && (typesEachItem || !isJson) ? value : [value];
  return items.flatMap((item) =>
    toQueryPairs(name, item, isJson || isObject(item) || Array.isArray(item) ? AS_JSON : PLAIN),
  );
}

/** The `name=value` pairs of `application/x-www-form-urlencoded`. */
export function formPairs(location: 'body' | 'query', fields: WireObject, body: RequestBody): string[] {
  return Object.entries(fields).flatMap(([name, value]) =>
    forField(location, name, () => fieldPairs(name, value, body)),
  );
}
