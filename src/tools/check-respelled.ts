import type { PathRule } from '../mapping/rules.js';
import { SetupError } from '../model/errors.js';
import { type FieldPath, pathToString } from '../model/field-path.js';
import { reads } from '../model/reading.js';
import { fieldsOf, outlineOf } from '../schema/outline.js';
import { shapeAt } from '../schema/overlay.js';
import type { ConvertedTool } from './converted-tool.js';

const spelling = (name: unknown): string => String(name).replace(/[-_]/g, '').toLowerCase();

/** The defaults that keep a field from callers. A literal, such as a page size, more often only tunes a call. */
function guardsOf({ rules: { fixed, hide = [] } }: ConvertedTool): PathRule[] {
  const byCaller = fixed.filter(
    ({ source }) => source.kind === 'from' && reads(source.expression, 'caller', 'vars', 'account', 'headers'),
  );
  return [...byCaller, ...hide].filter(({ isDefault }) => isDefault);
}

/** The field beside `path` that differs only in spelling, and that no rule has decided about. */
function openTwinOf(path: FieldPath, { recipe: { plan } }: ConvertedTool): FieldPath | undefined {
  const parent = path.slice(0, -1);
  const shape = shapeAt(plan.offered, parent);
  const fields = shape ? [...fieldsOf(outlineOf(shape))] : [];
  const twin = fields.find(([name, field]) => spelling(name) === spelling(path.at(-1)) && !field.facts.withheld);
  return twin && [...parent, twin[0]];
}

/** Refuses a default for `query.tenantId` that skips an operation with `query.tenant_id`, where a caller could set it. */
export function checkRespelledFields(tool: ConvertedTool): void {
  for (const { path, place } of tool.rules.rest === 'drop' ? [] : guardsOf(tool)) {
    const written = pathToString(path);
    const twin = tool.recipe.plan.skipped.some((skip) => skip.path === written) && openTwinOf(path, tool);
    if (twin)
      throw new SetupError(
        `${written} does not cover ${pathToString(twin)} of ${tool.name}, which a caller could set`,
        {
          place,
          remedy: `Add the same rule for ${pathToString(twin)}. If callers may set it, name it under \`args\`.`,
        },
      );
  }
}
