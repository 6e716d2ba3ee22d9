import { isServerOwned, itemsOf } from './branch.js';
import { fieldsOf, outlineOf } from './outline.js';
import { NO_PARTS, type Shape } from './shape.js';

interface Entry {
  label: string;
  structure: Shape | undefined;
  children: Entry[];
  isCutShort: boolean;
}

const MAX_WRAPPERS = 4;
const NO_STRUCTURE = { structure: undefined, marks: '' };

/** The object with fields inside any lists and maps, and the marks that stand for those. */
export function structureWithin(shape: Shape): { structure: Shape | undefined; marks: string } {
  let outline = outlineOf(shape);
  if (outline.parts === NO_PARTS) return NO_STRUCTURE;
  let marks = '';
  for (let depth = 0; depth < MAX_WRAPPERS; depth++) {
    if (outline.parts.fields.size > 0) return { structure: outline, marks };
    const isList = outline.has('array');
    const inner = isList ? itemsOf(outline) : outline.parts.extra;
    if (!inner) break;
    marks += isList ? '[]' : '.*';
    outline = outlineOf(inner);
  }
  return { structure: undefined, marks: marks.replace(/\.\*.*/, '') };
}

function write({ children, isCutShort }: Entry): string {
  const written = children.map(
    (child) => child.label + (child.children.length > 0 ? `{${write(child)}}` : child.structure ? '{…}' : ''),
  );
  return [...written, ...(isCutShort ? ['…'] : [])].join(', ');
}

/** Names the fields of a structure breadth first, required ones first and starred, in about `limit` characters. */
export function sketchFields(
  structure: Shape,
  limit: number,
  isLeftOut: (name: string) => boolean = () => false,
): string {
  const root: Entry = { label: '', structure, children: [], isCutShort: false };
  const seen = new Set([structure.origin]);
  let room = limit;
  const queue = [root];
  for (const entry of queue) {
    if (!entry.structure || (entry !== root && room < 20)) continue;
    const required = new Set(entry.structure.parts.required);
    const fields = [...fieldsOf(entry.structure)].filter(
      ([name, field]) => !field.facts.withheld && !(entry === root && isLeftOut(name)),
    );
    const weight = ([name, field]: [string, Shape]): number =>
      required.has(name) ? 0 : isServerOwned(name, outlineOf(field)) ? 2 : 1;
    const ordered = fields.map((field) => ({ field, weight: weight(field) })).sort((a, b) => a.weight - b.weight);
    // Half of the room is kept for what a caller must fill further in, and for the siblings of an optional child.
    const leadsOn = fields.some(([name, field]) => required.has(name) && structureWithin(field).structure);
    const isNeeded = entry === root || entry.label.endsWith('*');
    const floor = isNeeded && !leadsOn ? 0 : room / 2;
    for (const {
      field: [name, field],
    } of ordered) {
      const inner = structureWithin(field);
      const label = `${name}${inner.marks}${required.has(name) ? '*' : ''}`;
      const cost = label.length + (inner.structure ? 5 : 2);
      entry.isCutShort = room - cost < (required.has(name) ? 0 : floor) && entry.children.length > 0;
      if (entry.isCutShort) break;
      room -= cost;
      const child: Entry = { label, structure: inner.structure, children: [], isCutShort: false };
      entry.children.push(child);
      if (inner.structure && !seen.has(inner.structure.origin)) queue.push(child);
      if (inner.structure) seen.add(inner.structure.origin);
    }
  }
  return write(root);
}
