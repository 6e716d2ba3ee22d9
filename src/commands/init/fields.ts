import { SetupError } from '../../model/errors.js';
import { selectFor } from '../../results/cut.js';
import { outlineOf } from '../../schema/outline.js';
import type { Shape } from '../../schema/shape.js';
import { ANY } from '../../schema/shape.js';
import type { ConvertedTool } from '../../tools/converted-tool.js';
import { snakeCase } from '../../tools/tool-names.js';

const MAX_FIELDS = 400;

export interface FoundField {
  path: readonly string[];
  /** The last step, in snake_case. */
  word: string;
  shape: Shape;
}

/** The fields of an object and of the objects in it, shallowest first. A list's items count only with `intoLists`. */
export function fieldsWithin(shape: Shape, depth: number, intoLists = false): FoundField[] {
  const fields: FoundField[] = [{ path: [], word: '', shape: outlineOf(shape) }];
  for (const { path, shape: outline } of fields) {
    if (path.length === depth || fields.length > MAX_FIELDS) break;
    const holder = intoLists && outline.parts.items ? outlineOf(outline.parts.items) : outline;
    for (const [name, field] of holder.parts.fields)
      fields.push({ path: [...path, name], word: snakeCase(name), shape: outlineOf(field) });
  }
  return fields.slice(1);
}

/** A reply whose schema is broken spoils no tool, and suggests nothing. */
export function replyFields(
  { source, operation }: ConvertedTool,
  depth: number,
  intoLists = false,
): { root: Shape; fields: FoundField[] } {
  try {
    const root = outlineOf(source.normaliser.shapeOf(operation.output()));
    return { root, fields: fieldsWithin(root, depth, intoLists) };
  } catch (error) {
    if (error instanceof SetupError) return { root: ANY, fields: [] };
    throw error;
  }
}

export function expressionOf({ path }: FoundField): string {
  return selectFor(path);
}
