import type { JsonSchema } from '../../../model/operation.js';
import type { Node } from '../document/node.js';
import type { PathVariable } from './route.js';

export type ParameterLocation = 'path' | 'query' | 'header' | 'cookie';

/** How a value becomes text. Swagger's `collectionFormat` is translated into this too. */
export interface Style {
  style: string;
  explode: boolean;
  allowReserved: boolean;
  /** Between the items of a list that is not exploded. */
  delimiter: string;
  /** Between the items of a list inside a list. */
  innerDelimiter: string;
  /** The value is written as this media type, in place of a style. */
  mediaType?: string | undefined;
}

export interface Parameter extends Style {
  in: ParameterLocation;
  name: string;
  required: boolean;
  schema: JsonSchema;
  /** Of a path parameter whose route or pattern says more than its name. */
  variable?: PathVariable;
}

export interface RequestBody {
  mediaType: string;
  kind: 'json' | 'lines' | 'form' | 'multipart' | 'xml' | 'text' | 'binary';
  required: boolean;
  schema: JsonSchema;
  /** Encoding Objects by field name, for a form or multipart body. */
  encoding: Node;
  /** OpenAPI 3.2: the `prefixEncoding` and `itemEncoding` of a multipart body that is a list. */
  positions?: Node | undefined;
  /** OpenAPI 3.2: a field's content type is that of each item of a list, and not of the list. */
  typesEachItem?: boolean;
  /** A multipart body whose schema is one bare file is sent as a part of this name. */
  partName?: string | undefined;
}

export interface EncodedBody {
  contentType: string;
  content: Buffer;
}

/** An operation's input, whichever version of OpenAPI described it. */
export interface RequestLayout {
  /** The path with its `{variables}`, base path included. */
  template: string;
  /** The `name=value` pairs that the path's key or the server's URL spells out. They may hold variables too. */
  fixedQuery: readonly string[];
  parameters: readonly Parameter[];
  /** OpenAPI 3.2: the whole query as one value. It is the `query` location, or its field `name` unless it is a form. */
  querystring: (RequestBody & { name: string }) | undefined;
  body: RequestBody | undefined;
  /** `body`, or else how to send one that only a mapping declares. */
  sentBody: RequestBody;
}

/** One operation as the definition has it. */
export interface OperationNode {
  /** In the case that goes on the wire. */
  method: string;
  /** The key under `paths`. */
  path: string;
  pathItem: Node;
  operation: Node;
}
