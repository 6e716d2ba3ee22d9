import { SEE_MORE } from './argument-writer.js';
import { withCompanions } from './bind.js';
import type { DeclaredArgument, Scope } from './binding.js';
import { type Branch, declaredBranch, type FlattenRules } from './branch.js';
import { DETAIL, type Detail } from './detail.js';
import { foldedScope, wholeScope } from './fold.js';
import { isSketched, publishScope, type ScopeSchema } from './publish.js';
import { NO_PARTS, Shape } from './shape.js';

export const DEFAULT_MAX_ARGS = 40;
/** Some hosts compact a larger schema by dropping its descriptions and depth. */
export const MAX_SCHEMA_BYTES = 4000;

const BARE = { clause: { ...DETAIL.clause, isBare: true }, phrase: { ...DETAIL.phrase, isBare: true } };
const EVERY_DETAIL = [...Object.values(DETAIL), BARE.phrase];

const NO_FIELDS = new Shape({ types: ['object'] }, NO_PARTS);

export interface FlattenOptions extends Partial<FlattenRules> {
  declared?: readonly DeclaredArgument[];
  /** Raising it above the default raises the byte budget in step. */
  maxArgs?: number | undefined;
}

export interface Flattened {
  scope: Scope;
  schema: ScopeSchema;
  bytes: number;
  /** The schema leaves out fields or values that only `describe_tool` gives. */
  hidesDetail: boolean;
}

interface SizedSchema {
  scope: Scope;
  schema: ScopeSchema;
  json: string;
  bytes: number;
}

function publish(scope: Scope, detail: Detail): SizedSchema {
  const schema = publishScope(scope, detail);
  const json = JSON.stringify(schema);
  return { scope, schema, json, bytes: Buffer.byteLength(json) };
}

function finish({ scope, schema, json, bytes }: SizedSchema): Flattened {
  return { scope, schema, bytes, hidesDetail: scope.bindings.some(isSketched) || json.includes(SEE_MORE) };
}

const maxBytesFor = (maxArgs: number): number => MAX_SCHEMA_BYTES * Math.max(1, maxArgs / DEFAULT_MAX_ARGS);

/** Chooses what to fold. Only bare schemas decide that, so that a hint never changes which arguments are listed. */
function fitToBudget(root: Branch, maxArgs: number, maxBytes: number): SizedSchema {
  const firstThatFits = (scope: Scope, details: readonly Detail[]): SizedSchema | undefined => {
    for (const detail of details) {
      const flattened = publish(scope, detail);
      if (flattened.bytes < maxBytes || (detail.isBare && flattened.bytes === maxBytes)) return flattened;
    }
    return undefined;
  };

  const unfolded = wholeScope(root, maxArgs);
  const fitting = unfolded && firstThatFits(unfolded, EVERY_DETAIL);
  if (fitting) return fitting;

  const widest = foldedScope(root, maxArgs);
  const bare = firstThatFits(widest, [BARE.clause]);
  if (bare) return firstThatFits(widest, [DETAIL.sentence, DETAIL.clause, DETAIL.phrase]) ?? bare;
  const closed = foldedScope(root, maxArgs, () => false);
  if (!firstThatFits(closed, [BARE.phrase])) return publish(closed, DETAIL.phrase);
  // A top-level or required branch is worth terser descriptions; a deeper optional one is not.
  const scope = foldedScope(root, maxArgs, (wider, { depth, place }) => {
    const detail = depth <= 2 || place.requiredInParent ? BARE.phrase : BARE.clause;
    return firstThatFits(wider, [detail]) !== undefined;
  });
  return firstThatFits(scope, [DETAIL.clause, DETAIL.phrase, BARE.clause]) ?? publish(scope, BARE.phrase);
}

/** Gives an input, whose fields are locations, the flat arguments that fit a tool's budget. */
export function flatten(input: Shape, options: FlattenOptions = {}): Flattened {
  const { declared = [], maxArgs = DEFAULT_MAX_ARGS, partialUpdate = false, keepRest = true } = options;
  const whole: DeclaredArgument = {
    name: '',
    paths: [[]],
    shape: input,
    required: true,
    inner: { declared, rest: !keepRest && declared.length === 0 ? NO_FIELDS : input },
  };
  const root = declaredBranch(whole, undefined, { partialUpdate, keepRest });
  const fitted = fitToBudget(root, maxArgs, maxBytesFor(maxArgs));
  const scope = withCompanions(fitted.scope, input);
  return scope === fitted.scope ? finish(fitted) : publishWithin(scope, maxArgs);
}

/** Publishes arguments that are already chosen, in as much detail as the budget has room for. */
export function publishWithin(scope: Scope, maxArgs = DEFAULT_MAX_ARGS): Flattened {
  const schemas = EVERY_DETAIL.map((detail) => publish(scope, detail));
  return finish(schemas.find(({ bytes }) => bytes <= maxBytesFor(maxArgs)) ?? publish(scope, DETAIL.phrase));
}
