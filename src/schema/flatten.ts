import type { JsonObject } from '../model/json.js';
import type { DeclaredArgument, Scope } from './binding.js';
import { type Branch, declaredBranch, type FlattenRules } from './branch.js';
import { foldedScope, wholeScope } from './fold.js';
import { DETAIL, type Detail, publishScope, type ScopeSchema } from './publish.js';
import type { Shape } from './shape.js';

export const DEFAULT_MAX_ARGS = 40;
/** Some hosts compact a larger schema by dropping its descriptions and depth. */
export const MAX_SCHEMA_BYTES = 4000;

export interface FlattenOptions extends Partial<FlattenRules> {
  declared?: readonly DeclaredArgument[];
  /** Raising it above the default raises the byte budget in step. */
  maxArgs?: number | undefined;
}

export interface Flattened {
  scope: Scope;
  schema: ScopeSchema;
  /** Descriptions were cut short to fit the budget. */
  shortened: boolean;
}

const byteSize = (schema: JsonObject): number => Buffer.byteLength(JSON.stringify(schema));

/** Gives an input, whose fields are locations, the flat arguments that fit a tool's budget. */
export function flatten(input: Shape, options: FlattenOptions = {}): Flattened {
  const { declared = [], maxArgs = DEFAULT_MAX_ARGS, partialUpdate = false, keepRest = true } = options;
  const whole: DeclaredArgument = {
    name: '',
    paths: [[]],
    shape: input,
    required: true,
    inner: { declared, rest: input },
  };
  const root: Branch = declaredBranch(whole, undefined, { partialUpdate, keepRest });
  const maxBytes = MAX_SCHEMA_BYTES * Math.max(1, maxArgs / DEFAULT_MAX_ARGS);
  const publish = (scope: Scope, detail: Detail): Flattened => ({
    scope,
    schema: publishScope(scope, detail),
    shortened: detail !== DETAIL.full,
  });
  const firstThatFits = (scope: Scope, details: readonly Detail[]): Flattened | undefined => {
    for (const detail of details) {
      const flattened = publish(scope, detail);
      if (byteSize(flattened.schema) <= maxBytes) return flattened;
    }
    return undefined;
  };

  const unfolded = wholeScope(root, maxArgs);
  const fitting = unfolded && firstThatFits(unfolded, [DETAIL.full, DETAIL.sentence, DETAIL.clause, DETAIL.phrase]);
  if (fitting) return fitting;

  const widest = firstThatFits(foldedScope(root, maxArgs), [DETAIL.sentence, DETAIL.clause]);
  if (widest) return widest;
  const closed = foldedScope(root, maxArgs, () => false);
  for (const detail of [DETAIL.clause, DETAIL.phrase]) {
    const fits = (scope: Scope): boolean => firstThatFits(scope, [detail]) !== undefined;
    if (fits(closed)) return publish(foldedScope(root, maxArgs, fits), detail);
  }
  return publish(closed, DETAIL.phrase);
}
