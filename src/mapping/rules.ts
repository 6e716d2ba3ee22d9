import type { CallValue } from '../model/credential.js';
import type { FieldPath } from '../model/field-path.js';
import { asText, type Json, type JsonObject } from '../model/json.js';
import type { ReachRule } from '../model/operation.js';
import { reads } from '../model/reading.js';
import { looksLikeCredential } from '../privacy/secrets.js';
import type { Codec } from './codecs.js';
import type { Expression } from './expression.js';
import type { Keys } from './yaml-file.js';

/** Something that a mapping or config says, and its `FILE:LINE`. */
export interface Placed {
  place: string;
  /** The keys that lead to it in its file. `eject` finds there the `${NAME}` that a value came from. */
  keys?: Keys;
  /** It came from `defaults` or a group, so it is skipped where it does not fit. */
  isDefault?: boolean;
}

export interface PathRule extends Placed {
  path: FieldPath;
}

export type ValueSource =
  /** `typed` is a number as it was written, for a field that wants text. */
  | { kind: 'literal'; value: Json; typed?: string | undefined; isSecret?: boolean | undefined }
  | { kind: 'from'; expression: Expression }
  | { kind: 'uuid' | 'hash' };

/** Digits that nobody means as an amount, such as `012345` or `+4790011223`. */
export const CODE = /^(?:0\d{2}|\+\d{6})/;

export interface FixedRule extends PathRule {
  source: ValueSource;
}

export interface CodecRule extends PathRule {
  codec: Codec;
}

export interface FieldRule {
  /** JSON Schema keywords, and `type: json`. */
  keywords: JsonObject;
  required?: boolean | undefined;
}

export interface AddRule extends PathRule, FieldRule {}

export interface ArgumentRule extends Placed, FieldRule {
  name: string;
  /** From the request, or from the parent argument's item. */
  paths: readonly FieldPath[];
  default?: { value: Json; typed?: string | undefined } | undefined;
  args?: readonly ArgumentRule[] | undefined;
}

export type Measure = Expression | number;

export interface ProgressRules {
  progress?: Measure | undefined;
  total?: Measure | undefined;
  remaining?: Measure | undefined;
  message?: Expression | undefined;
}

export interface ResultRules {
  decode: readonly CodecRule[];
  /** `null` switches off what `defaults` says. */
  ok?: (Expression & Placed) | null | undefined;
  error?: Expression | null | undefined;
  select?: (Expression & Placed) | null | undefined;
  /** Reads what `select` gives. A caller's own select replaces it. */
  view?: (Expression & Placed) | null | undefined;
  overview?: boolean | undefined;
  /** As written; see `redactedPaths`. */
  redact?: readonly string[] | undefined;
  maxChars?: number | undefined;
  schema?: boolean | undefined;
}

export interface PaginateRules extends Placed {
  by: 'cursor' | 'page' | 'offset' | 'link';
  items?: Expression | undefined;
  next?: Expression | undefined;
  into?: FieldPath | undefined;
  start?: number | undefined;
  max: number;
  total?: Measure | undefined;
  /** Who chose `max`, unless it is the default. What a request asks for is all that its caller wants. */
  maxFrom?: 'mapping' | 'request' | undefined;
  /** The operation pages by itself. A mapping that gives only `max` has this too. */
  isOwn?: boolean | undefined;
}

/** A further operation that is called on a tool's or a service's behalf. */
export interface FollowUpRules extends Placed {
  operation: string;
  with: readonly FixedRule[];
}

export interface WaitRules extends Placed, ProgressRules {
  poll?: FollowUpRules | undefined;
  cancel?: FollowUpRules | undefined;
  until?: Expression | undefined;
  failed?: (Expression & Placed) | undefined;
  everyMs?: number | undefined;
  forMs?: number | undefined;
}

export interface StreamRules extends ProgressRules {
  where?: Expression | undefined;
  until?: Expression | undefined;
  max?: number | undefined;
  forMs?: number | undefined;
  keep?: 'all' | 'last' | 'none' | undefined;
  join?: Expression | undefined;
  mediaType?: string | undefined;
}

/** Where the file has those values of a tool that are too plain to carry their own `keys`. */
export interface Origins {
  timeout?: Keys | undefined;
  /** By the key under `result`. */
  result?: Readonly<Record<string, Keys>>;
  /** By the key under `stream`. */
  stream?: Readonly<Record<string, Keys>>;
  /** By the entry of `redact`. */
  redact?: Readonly<Record<string, Keys>>;
  redactPlaces?: Readonly<Record<string, string>>;
}

export const ALLOW_ROOTS = ['args', 'caller', 'vars'];

/** A condition for a call. */
export interface AllowRule extends Expression, Placed {
  /** A step has it from its tool, so it reads that tool's arguments. */
  isOfSteps?: boolean;
}

export interface ToolRules extends Placed {
  origins?: Origins;
  title?: string | undefined;
  description?: string | undefined;
  examples?: readonly JsonObject[] | undefined;
  args: readonly ArgumentRule[];
  encode: readonly CodecRule[];
  fixed: readonly FixedRule[];
  hide?: readonly PathRule[] | undefined;
  add: readonly AddRule[];
  reach?: readonly ReachRule[] | undefined;
  /**
   * Set for a step: whether its tool has a `select`, the fields of its result that the tool and later steps name, and
   * whether the items of its `each` come from arguments alone.
   */
  asStep?: { isSelected: boolean; pathsRead?: readonly (readonly string[])[]; hasCallersItems?: boolean } | undefined;
  rest?: 'keep' | 'drop' | undefined;
  confirm?: (Placed & { question: string | boolean }) | undefined;
  scopes?: readonly string[] | undefined;
  allow?: readonly AllowRule[] | undefined;
  audit?: readonly (Placed & { name: string })[] | undefined;
  timeoutMs?: number | undefined;
  readOnly?: boolean | undefined;
  destructive?: boolean | undefined;
  idempotent?: boolean | undefined;
  maxArgs?: number | undefined;
  listed?: boolean | undefined;
  contentType?: (Placed & { name: string }) | undefined;
  result: ResultRules;
  paginate?: PaginateRules | false | undefined;
  wait?: WaitRules | false | undefined;
  stream?: StreamRules | undefined;
}

export const DEFAULT_PAGE_ITEMS = 200;

export const NO_RULES: ToolRules = { place: '', args: [], encode: [], fixed: [], add: [], result: { decode: [] } };

export interface SelectorRule extends Placed {
  selector: string;
  /** It was written in double quotes, so it may match nothing. */
  isMeant?: boolean;
}

/** Defaults for the operations that one of `match` selects. */
export interface GroupRule {
  match: readonly SelectorRule[];
  rules: ToolRules;
}

export interface MappedTool {
  name: string;
  /** It has no `operation`, so its name picks one. */
  isByName?: boolean;
  operation: SelectorRule;
  rules: ToolRules;
}

export interface StepRules extends Placed {
  name: string;
  operation: SelectorRule;
  /** Its own, and those of its tool whose paths start with its name. */
  rules: ToolRules;
  when?: (Expression & Placed) | undefined;
  each?: (Expression & Placed) | undefined;
  /** Of the items of `each`. */
  max: number;
}

/** Starts the field path of an argument without `to`, in place of a location or a step's name. */
export const OWN_ARGUMENTS = 'args';
/** Where a request of ejected steps finds the values that its code gives when it sends it. */
export const LATER = 'later';

/** A tool with `steps`. */
export interface MappedSteps {
  name: string;
  rules: ToolRules;
  steps: readonly StepRules[];
  /** The arguments without `to`, as fields of a body. */
  ownArguments: ToolRules;
}

export interface ResourceRule extends Placed {
  uri: string;
  /** As the mapping names it, without the service's prefix. */
  tool: string;
  description?: string | undefined;
  mimeType?: string | undefined;
}

export interface PromptRule extends Placed {
  name: string;
  description?: string | undefined;
  args: readonly { name: string; description?: string; required: boolean; choices?: readonly string[] }[];
  text: string;
}

export interface Mapping {
  /** The file as it was read, by which a reload tells whether it changed. */
  text: string;
  include?: readonly SelectorRule[] | undefined;
  exclude: readonly SelectorRule[];
  defaults: ToolRules;
  groups: readonly GroupRule[];
  tools: readonly MappedTool[];
  stepsTools: readonly MappedSteps[];
  resources: readonly ResourceRule[];
  prompts: readonly PromptRule[];
  warnings: readonly string[];
}

export const NO_MAPPING: Mapping = {
  text: '',
  exclude: [],
  defaults: NO_RULES,
  groups: [],
  tools: [],
  stepsTools: [],
  resources: [],
  prompts: [],
  warnings: [],
};

export interface LoginRules extends FollowUpRules {
  /** Fields of every other call, from the login's reply. */
  set: readonly FixedRule[];
  /** Holds for a reply that says that the login has run out. */
  expired?: Expression | undefined;
}

/** Every set of rules that a mapping holds. */
export function allRulesOf({ defaults, groups, tools, stepsTools }: Mapping): ToolRules[] {
  const steps = stepsTools.flatMap((tool) => tool.steps);
  return [defaults, ...[...groups, ...tools, ...stepsTools, ...steps].map(({ rules }) => rules)];
}

/** In a login, a field with one of these words says who logs in, and any other is taken for a secret. */
export const NAMES_USER = /user|name|mail|account|login/i;

/** The fields of a login that differ by caller. */
export function loginValues(login: LoginRules): CallValue[] {
  return login.with.flatMap(({ path, source, place }) => {
    if (source.kind !== 'from' || !reads(source.expression, 'account', 'caller', 'headers', 'vars')) return [];
    const { expression } = source;
    const name = String(path.at(-1));
    // A field may be a whole object, where a credential takes text.
    const evaluate: CallValue['evaluate'] = (roots) => {
      const found = expression.evaluate(roots);
      return found === null ? null : asText(found);
    };
    return {
      source: expression.source,
      paths: expression.paths,
      isPath: expression.isPath,
      place,
      isSecret: looksLikeCredential(name) || !NAMES_USER.test(name),
      evaluate,
    };
  });
}
