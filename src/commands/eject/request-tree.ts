import { OWN_ARGUMENTS } from '../../mapping/rules.js';
import { EACH, type FieldPath, type PathStep, startsWith } from '../../model/field-path.js';
import { isObject } from '../../model/json.js';
import type { Binding, Scope } from '../../schema/binding.js';
import { itemsOf } from '../../schema/branch.js';
import { complete } from '../../schema/complete.js';
import { outlineOf } from '../../schema/outline.js';
import { shapeAt } from '../../schema/overlay.js';
import type { Shape } from '../../schema/shape.js';
import type { Code } from './code.js';
import { literal, member } from './syntax.js';

/** What fills a field by itself: an argument, a fixed value or a constant. */
export interface Filling {
  code: Code;
  isAlwaysThere: boolean;
  /** It may hold objects, whose fields the generated code does not spell out. */
  isOpaque: boolean;
  /** Sent only with the object that holds it. */
  isConstant?: boolean;
  argument?: { binding: Binding; access: string };
  /** The fields of the argument's object, or of each item of its list, read from `variable`. */
  inside?: { root: Field; variable: string; isOpen: boolean };
}

/** One field of a request, with the fields inside it that something fills. */
export class Field {
  readonly children = new Map<PathStep, Field>();
  filling: Filling | undefined;

  constructor(readonly path: FieldPath) {}

  at(steps: FieldPath): Field {
    return steps.reduce<Field>((field, step) => {
      const child = field.children.get(step) ?? new Field([...field.path, step]);
      field.children.set(step, child);
      return child;
    }, this);
  }

  /** This field and all below it, those of list items included. */
  *all(): Generator<Field> {
    yield this;
    if (this.filling?.inside) yield* this.filling.inside.root.all();
    for (const child of this.children.values()) yield* child.all();
  }

  get isAlwaysThere(): boolean {
    const { isAlwaysThere = false, isConstant = false } = this.filling ?? {};
    return (isAlwaysThere && !isConstant) || [...this.children.values()].some((child) => child.isAlwaysThere);
  }

  /**
   * The field at a whole path, if plain code can fill it. It cannot inside a value that is passed on as the caller
   * gave it, nor in the items of a list that the code does not map.
   */
  reach(path: FieldPath): Field | undefined {
    const rest = path.slice(this.path.length);
    const { inside, argument } = this.filling ?? {};
    const [step] = rest;
    if (step === undefined) return this.filling ? undefined : this;
    if (inside) {
      const isItem = step === EACH && !inside.isOpen && startsWith(path, inside.root.path);
      return isItem ? inside.root.reach(path) : undefined;
    }
    if (argument) return undefined;
    return (
      this.children.get(step)?.reach(path) ??
      (this.children.has(step) || rest.includes(EACH) ? undefined : this.at(rest))
    );
  }
}

/** Lists of lists are followed no deeper, as a type may be a list of itself. */
const MAX_LIST_DEPTH = 5;

export function mayHoldObjects(shape: Shape, depth = 0): boolean {
  const outline = outlineOf(shape);
  if (outline.admits('object')) return true;
  return outline.has('array') && (depth === MAX_LIST_DEPTH || mayHoldObjects(itemsOf(outline), depth + 1));
}

export interface TreeRules {
  /** The argument's value, as `field` takes it, with any default that Zod does not apply. */
  valueOf(binding: Binding, access: string, field: FieldPath): Code;
  /** Takes an argument that no plain code can put in its place. */
  setLater(path: FieldPath, access: string): void;
}

/** Puts a scope's arguments, read from `variable`, at their fields below `root`. */
export function addArguments(root: Field, scope: Scope, variable: string, rules: TreeRules, listLevel = 0): void {
  const placements = scope.bindings.flatMap((binding) => binding.paths.map((path) => ({ binding, path })));
  // A value for every item needs its list first.
  placements.sort((a, b) => Number(a.path.includes(EACH)) - Number(b.path.includes(EACH)));
  for (const { binding, path } of placements) {
    const access = member(variable, binding.name);
    const field = path.includes(EACH) ? root.reach([...root.path, ...path]) : root.at(path);
    if (!field) {
      rules.setLater([...root.path, ...path], access);
      continue;
    }
    const { inner, required, shape } = binding;
    field.filling = {
      code: rules.valueOf(binding, access, field.path),
      isAlwaysThere: required || binding.default !== undefined,
      isOpaque: !inner && mayHoldObjects(shape),
      argument: { binding, access },
    };
    if (!inner) continue;
    const level = listLevel + inner.listDepth;
    const inside = {
      root: new Field([...field.path, ...Array.from({ length: inner.listDepth }, (): PathStep => EACH)]),
      variable: inner.listDepth === 0 ? access : itemVariable(level),
      isOpen: inner.scope.dissolved[0]?.open ?? false,
    };
    field.filling.inside = inside;
    addArguments(inside.root, inner.scope, inside.variable, rules, level);
  }
}

export const itemVariable = (level: number): string => (level === 1 ? 'item' : `item${level}`);

/** Adds what the definition requires and leaves no choice about. `locked` fields are filled elsewhere, or never. */
export function addConstants(root: Field, input: Shape, locked: readonly FieldPath[]): void {
  const open = new Set([...root.all()].flatMap(({ filling }) => (filling?.inside?.isOpen ? filling.inside.root : [])));
  for (const field of [...root.all()]) {
    const shape = field.filling || open.has(field) ? undefined : shapeAt(input, field.path);
    const implied = shape && outlineOf(shape).has('object') ? complete({}, shape) : undefined;
    for (const [key, value] of Object.entries(isObject(implied) ? implied : {})) {
      const path = [...field.path, key];
      const isEmptyLocation = path.length === 1 && key !== 'body' && isObject(value) && Object.keys(value).length === 0;
      if (field.children.has(key) || isEmptyLocation || locked.some((other) => startsWith(other, path))) continue;
      const isOpaque = typeof value === 'object';
      field.at([key]).filling = { code: literal(value), isAlwaysThere: true, isConstant: true, isOpaque };
    }
  }
}

/** Whether a request's code reads `args`. One without `to` is read only by expressions. */
export function fillsFields({ bindings }: Scope): boolean {
  return bindings.some(({ paths: [[location]] }) => location !== OWN_ARGUMENTS);
}
