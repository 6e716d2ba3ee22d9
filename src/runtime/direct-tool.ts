import * as z from 'zod';
import { NO_ARGUMENTS } from '../calls/build-request.js';
import { mappingFormat } from '../mapping/format.js';
import { readToolRules } from '../mapping/read-tool-rules.js';
import { RuleReader } from '../mapping/rule-reader.js';
import type { ToolRules } from '../mapping/rules.js';
import { YamlFile } from '../mapping/yaml-file.js';
import { type FieldPath, parsePath } from '../model/field-path.js';
import type { Flattened } from '../schema/flatten.js';
import { overlay, setRequired } from '../schema/overlay.js';
import { ANY } from '../schema/shape.js';
import { ConvertedTool } from '../tools/converted-tool.js';
import type { RequestRecipe } from '../tools/request-recipe.js';
import { findOperation, type ToolSource } from '../tools/tool-source.js';
import type { CallOptions } from './options.js';
import { secrets } from './policy.js';

export type CallRules = Omit<CallOptions, 'path' | 'query' | 'header' | 'cookie' | 'body' | 'pageCursor'>;

const NOT_FLATTENED: Flattened = {
  scope: NO_ARGUMENTS,
  schema: { type: 'object', properties: {} },
  bytes: 0,
  hidesDetail: false,
};

/** The keys that are left out belong to a tool's definition, and would do nothing in a call. */
const callFormat = mappingFormat.shape.defaults
  .unwrap()
  .unwrap()
  .omit({ args: true, rest: true, maxArgs: true, confirm: true, readOnly: true, destructive: true });

/** Reads options as the mapping reader does, so that they are checked alike and mean the same. */
export function readRules(place: string, options: object, areDefaults = false): ToolRules {
  const key = areDefaults ? 'defaults' : 'call';
  const file = YamlFile.of(place, { [key]: options });
  const section = file.parse(z.object({ [key]: callFormat }))[key];
  return readToolRules(new RuleReader(file, [], secrets, [key]), section ?? {});
}

/** A tool without arguments: code gives its request whole, and faults are named by field path. */
export class DirectTool extends ConvertedTool {
  readonly #unchecked: readonly FieldPath[];
  #relaxed: RequestRecipe | undefined;

  constructor(name: string, source: ToolSource, { operation: selector, unchecked = [], ...options }: CallRules) {
    const { operations } = source.service;
    // A path may hold a `*`, which a selector would take for a pattern.
    const operation =
      operations.find(({ id }) => id === selector) ?? findOperation({ selector, place: name }, operations);
    super(name, operation, source, readRules(name, options));
    this.#unchecked = unchecked.map((path) => parsePath(path));
  }

  override get flattened(): Flattened {
    return NOT_FLATTENED;
  }

  override get recipe(): RequestRecipe {
    if (!this.#relaxed) {
      const { plan, ...recipe } = super.recipe;
      const outer = this.#unchecked.reduce(
        (shape, path) =>
          setRequired(
            overlay(shape, path, () => ANY),
            path,
            false,
          ),
        plan.outer,
      );
      this.#relaxed = { ...recipe, plan: { ...plan, outer } };
    }
    return this.#relaxed;
  }
}
