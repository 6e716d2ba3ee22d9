import type { DeclaredAuth, DeclaredKeys } from '../adapters/index.js';
import type { Json, JsonObject } from '../model/json.js';

// The keys of a config's service and of a mapping's tool, as code gives them. Numbers and flags also take text,
// because the environment always gives text.

type Count = number | string;
type Flag = boolean | string;
type Texts = string | readonly string[];
/** Such as `500ms`, `30s` or `5m`. */
type Duration = string;
/** JMESPath over the reply's body. */
type Expression = string;
type Measure = Expression | number;
/** By field path: a literal, `{from: EXPRESSION}`, `{generate: 'uuid' | 'hash'}`, `{secret: TEXT}` or `{value: LITERAL}`. */
type Values = Readonly<Record<string, unknown>>;

export type CodecOption =
  | 'json'
  | 'xml'
  | 'base64'
  | 'csv'
  | 'slashes'
  | { date: string; zone?: string }
  | { values: Record<string, string | number | boolean> };

export interface ResultOptions {
  decode?: Readonly<Record<string, CodecOption>>;
  /** A falsy value makes the call fail. `null` switches off what the service says. */
  ok?: Expression | null;
  error?: Expression | null;
  select?: Expression | null;
  /** What a model sees of what `select` gives. Code gets all of that. */
  view?: Expression | null;
  /** `false` gives a long list whole, where a server would give an overview. */
  overview?: Flag;
  redact?: Texts;
  maxChars?: Count;
  /** Also gives the result as `structuredContent`. */
  schema?: Flag;
}

/** With `from`, each caller has their own. It reads `account`, `caller`, `headers` and `vars`. */
type AuthText = string | { from: Expression };

interface TokenOptions {
  tokenUrl: string;
  clientId: AuthText;
  clientSecret?: AuthText;
  scopes?: Texts;
  audience?: Texts;
  resource?: Texts;
  params?: Readonly<Record<string, AuthText>>;
}

export type AuthOptions = DeclaredAuth & {
  bearer?: AuthText;
  basic?: { user: AuthText; password: AuthText };
  apiKey?: { value: AuthText; header?: string; query?: string; cookie?: string };
  oauth2?: TokenOptions & { clientSecret: AuthText };
  exchange?: TokenOptions & { style?: 'rfc8693' | 'on-behalf-of'; subjectToken?: AuthText };
  aws?: {
    region: AuthText;
    service: string;
    accessKeyId: AuthText;
    secretAccessKey: AuthText;
    sessionToken?: AuthText;
  };
  signIn?: {
    issuer?: string;
    authorizationUrl?: string;
    tokenUrl?: string;
    userinfoUrl?: string;
    clientId: string;
    clientSecret?: string;
    scopes?: Texts;
    params?: Readonly<Record<string, string>>;
    match?: { user: string; caller: string };
    callbackPort?: Count;
  };
  login?: { operation: string; with?: Values; set?: Values; expired?: Expression };
};

export interface ServiceOptions extends DeclaredKeys {
  protocol?: string;
  spec?: Texts;
  target?: string;
  specHeaders?: Readonly<Record<string, string>>;
  allowRefs?: Texts;
  headers?: Readonly<Record<string, Json>>;
  tls?: { ca?: string; cert?: string; key?: string; serverName?: string; verify?: Flag };
  proxy?: string | false;
  http2?: Flag;
  auth?: AuthOptions | readonly AuthOptions[];
  /** A file, or each caller's values by key. */
  accounts?: string | Readonly<Record<string, JsonObject>>;
  /** The key of the account for calls that have no caller. */
  account?: string;
  forgetAfter?: Duration;
  timeout?: Duration;
  idle?: Duration;
  retry?: Count | { attempts?: Count; backoff?: Duration };
  breaker?: { failures?: Count; cooldown?: Duration };
  limits?: Readonly<Record<string, Count>>;
  /** As in a mapping. Every operation can still be called; these bound what a request can read through relations. */
  include?: Texts;
  exclude?: Texts;
  /** Fields that the definition forgot, for every operation that they fit. */
  add?: Readonly<Record<string, JsonObject>>;
  /** For every call, such as an envelope. A call's own keys win. */
  result?: ResultOptions;
}

interface ProgressOptions {
  progress?: Measure;
  total?: Measure;
  remaining?: Measure;
  message?: Expression;
}

type Fields = Readonly<Record<string, unknown>>;

/** One request, and what becomes of its reply. Fields that are `undefined` are not sent. */
export interface RequestOptions {
  /** Its id or its own name. */
  operation: string;
  path?: Fields;
  query?: Fields;
  /** Also a protocol's metadata or attachments. */
  header?: Fields;
  cookie?: Fields;
  body?: unknown;
  /** The names of uploaded files, by their field of the body. */
  filename?: Fields;
  /** Goes on where an earlier call with `paginate` stopped. */
  pageCursor?: string | undefined;
  /** Codecs by field path, for fields inside a value that the caller nests. */
  encode?: Readonly<Record<string, CodecOption>>;
  /** Fields that are set afterwards, and that the request above may not hold. */
  fixed?: Values;
  /** Fields that the request may not hold. */
  hide?: Texts;
  /** Holds the request to the default fields and these paths into related records, unless its choice is `fixed`. */
  reach?: Texts;
  /** For a step whose fields are chosen: the paths that later code reads, which are then asked for. */
  reads?: readonly string[];
  /** Fields that the definition forgot. */
  add?: Readonly<Record<string, JsonObject>>;
  /** Conditions over `caller`, `vars` and the arguments that this request would have as a tool. All must hold. */
  allow?: Texts;
  /** Fields about which the definition is wrong. They are sent as they are, or left out. */
  unchecked?: readonly string[];
  contentType?: string;
  timeout?: Duration;
  /** Whether it changes nothing, and so is not listed when the tool fails. Default: what the definition says. */
  readOnly?: Flag;
  /** Whether a failed attempt may be repeated. Default: what the definition says. */
  idempotent?: Flag;
  result?: ResultOptions;
  paginate?:
    | false
    | {
        items?: Expression;
        next?: Expression;
        by?: 'cursor' | 'page' | 'offset' | 'link';
        into?: string;
        start?: Count;
        max?: Count;
        total?: Measure;
      };
  wait?:
    | false
    | (ProgressOptions & {
        operation?: string;
        with?: Values;
        until?: Expression;
        failed?: Expression;
        every?: Duration;
        for?: Duration;
        cancel?: { operation: string; with?: Values };
      });
  stream?: ProgressOptions & {
    where?: Expression;
    until?: Expression;
    max?: Count;
    for?: Duration;
    keep?: 'all' | 'last' | 'none';
    join?: string;
    mediaType?: string;
  };
}
