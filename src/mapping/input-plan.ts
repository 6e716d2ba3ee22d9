import { SetupError } from '../model/errors.js';
import { ANY_DEPTH, EACH, EVERY_VALUE, type FieldPath, pathToString, startsWith } from '../model/field-path.js';
import { isObject } from '../model/json.js';
import { LOCATIONS } from '../model/operation.js';
import { suggest } from '../model/suggest.js';
import type { DeclaredArgument } from '../schema/binding.js';
import { outlineOf } from '../schema/outline.js';
import { overlay, setRequired, shapeAt } from '../schema/overlay.js';
import { ANY, NO_PARTS, Shape } from '../schema/shape.js';
import { holdsDocument, outermostFirst } from './codecs.js';
import { checkCoverage, checkOverlaps, leavesOf } from './coverage.js';
import {
  declareArguments,
  overrideArgument,
  type ResolvedArgument,
  resolveArgument,
  withhold,
  withOwnArguments,
} from './declare-arguments.js';
import { checkEncodable, checkedLiteral, fieldShape, narrowTo } from './field-shape.js';
import { resolveRequestPath, StalePath } from './resolve-path.js';
import {
  type AddRule,
  type CodecRule,
  type FixedRule,
  NO_RULES,
  type PaginateRules,
  type PathRule,
  type Placed,
  type ToolRules,
} from './rules.js';

/** The argument that continues a paged call. It lives in a location of its own, which is never sent. */
export const PAGE_CURSOR = { name: 'page_cursor', location: 'paging' } as const;

/** A tool's rules, checked against its operation and applied to its input. */
export interface InputPlan {
  /** As the definition has it, with added fields. */
  wire: Shape;
  /** What a rebuilt request must fit before it is encoded. */
  outer: Shape;
  /** What is left to flatten, beside `declared`. */
  offered: Shape;
  declared: readonly DeclaredArgument[];
  fixed: readonly FixedRule[];
  /** Fields that a caller may never set. */
  locked: readonly FieldPath[];
  /** Innermost first, which is the order to apply them in. */
  encode: readonly CodecRule[];
  /** Fields that get the value of an argument that is typed after another field. */
  copies: readonly FieldPath[];
  multiSegment: readonly string[];
  addedFiles: readonly string[];
  paginate: PaginateRules | undefined;
  /** Defaults that do not fit this operation. */
  skipped: readonly StalePath[];
}

const NONE: readonly never[] = [];

function unmapped(input: Shape): InputPlan {
  return {
    wire: input,
    outer: input,
    offered: input,
    declared: NONE,
    fixed: NONE,
    locked: NONE,
    encode: NONE,
    copies: NONE,
    multiSegment: NONE,
    addedFiles: NONE,
    paginate: undefined,
    skipped: NONE,
  };
}

function requireAlong(shape: Shape, path: FieldPath): Shape {
  const steps = path.includes(EACH) ? [] : path;
  return steps.reduce<Shape>((changed, _step, at) => setRequired(changed, path.slice(0, at + 1), true), shape);
}

function addFields(input: Shape, rules: ToolRules): Shape {
  return rules.add.reduce((shape, rule) => {
    const [location] = rule.path;
    if (!LOCATIONS.some((name) => name === location)) {
      throw new SetupError(`${pathToString(rule.path)}: a path starts with its location`, {
        place: rule.place,
        remedy: suggest(String(location), LOCATIONS),
      });
    }
    const misfit = rule.path.findIndex(
      (step, at) =>
        !outlineOf(shapeAt(shape, rule.path.slice(0, at)) ?? ANY).admits(typeof step === 'string' ? 'object' : 'array'),
    );
    // A default adds to a body that is there, and gives none to an operation without one.
    if (rule.isDefault && (misfit !== -1 || (location === 'body' && !shapeAt(shape, ['body'])))) return shape;
    if (misfit !== -1) {
      throw new SetupError(
        `${pathToString(rule.path)}: ${pathToString(rule.path.slice(0, misfit))} is of another type`,
        { place: rule.place, remedy: 'If it holds JSON text, give it the json codec and name its fields under args.' },
      );
    }
    const added = overlay(shape, rule.path, (field) => fieldShape(field, rule.keywords));
    return rule.required ? requireAlong(added, rule.path) : added;
  }, input);
}

function addsFile({ path, keywords: { format, items } }: AddRule): boolean {
  return path[0] === 'body' && path.length === 2 && (isObject(items) ? items.format : format) === 'binary';
}

/** A codec for single values that is put on a list applies to its items. */
function codecPath({ path, codec, place }: CodecRule, shape: Shape): FieldPath {
  if (codec.spec === 'slashes' && (path[0] !== 'path' || path.length !== 2)) {
    throw new SetupError(`${pathToString(path)}: slashes is for path fields`, {
      place,
      remedy: 'Remove it; other fields keep their slashes.',
    });
  }
  const field = path.includes(ANY_DEPTH) ? undefined : shapeAt(shape, path);
  return field && outlineOf(field).has('array') && !holdsDocument(codec.spec) && codec.spec !== 'csv'
    ? [...path, EACH]
    : path;
}

/** A `*` is a key of that name where another rule of the tool names that key. */
function withRealStar(path: FieldPath, { args, fixed }: ToolRules): FieldPath {
  const named = [...args.flatMap(({ paths }) => paths), ...fixed.map((rule) => rule.path)];
  const literal = path.map((step) => (step === EVERY_VALUE ? '*' : step));
  return named.some((other) => startsWith(other, literal)) ? literal : path;
}

/** `supplied` names fields that are filled in elsewhere: configured headers, and what a login sets. */
export function planInput(input: Shape, rules: ToolRules, supplied: readonly FieldPath[]): InputPlan {
  if (rules === NO_RULES && supplied.length === 0) return unmapped(input);
  const skipped: StalePath[] = [];
  const wire = addFields(input, rules);
  let outer = withOwnArguments(wire, rules.args);
  const fitting = <Rule extends Placed, Resolved>(
    all: readonly Rule[],
    resolve: (rule: Rule) => Resolved,
  ): Resolved[] =>
    all.flatMap((rule) => {
      try {
        return [resolve(rule)];
      } catch (error) {
        if (!(error instanceof StalePath && rule.isDefault)) throw error;
        skipped.push(error);
        return [];
      }
    });
  const resolved = <Rule extends PathRule>(rule: Rule): Rule => ({
    ...rule,
    path: resolveRequestPath(outer, rule.path, rule.place),
  });

  const codecs = rules.encode.toSorted((a, b) => outermostFirst(a, b) || Number(b.isDefault) - Number(a.isDefault));
  const encode = fitting(codecs, (written) => {
    const rule = resolved({ ...written, path: withRealStar(written.path, rules) });
    const path = codecPath(rule, outer);
    outer = overlay(outer, path, rule.codec.outer);
    return { ...rule, path };
  }).reverse();

  const args: ResolvedArgument[] = fitting(rules.args, (rule) => resolveArgument(rule, outer, []));
  outer = args.reduce(overrideArgument, outer);
  const fixed = fitting(rules.fixed, resolved).map((rule) => ({ ...rule, source: checkedLiteral(rule, outer) }));
  checkEncodable(fixed, args, encode);
  const hidden = fitting(rules.hide ?? [], resolved);
  const [paginate] = fitting(rules.paginate ? [rules.paginate] : [], (rule) => {
    const into = rule.into && resolveRequestPath(outer, rule.into, rule.place);
    // Any free-form body has room for a page number, which does not make its operation a list.
    if (into && rule.isDefault && !outlineOf(shapeAt(outer, into) ?? ANY).facts.types)
      throw new StalePath(into, 'it is not declared', {
        place: rule.place,
        remedy: 'Declare it under `add`.',
      });
    return { ...rule, into };
  });
  checkOverlaps(args, fixed, hidden);

  const named = [...args.flatMap(({ paths }) => paths), ...fixed.map(({ path }) => path)];
  const position = paginate?.into ? [paginate.into] : [];
  const elsewhere = [...supplied.flatMap((path) => presentPath(outer, path)), ...position].filter(
    (path) => !named.some((other) => startsWith(path, other)),
  );
  outer = elsewhere.reduce((shape, path) => setRequired(shape, path, false), outer);

  const locked = [...fixed.map(({ path }) => path), ...hidden.map(({ path }) => path), ...elsewhere];
  const alwaysSent = [
    ...fixed.map(({ path }) => path),
    ...args.filter(({ rule }) => rule.default ?? rule.required).flatMap(({ paths }) => paths),
  ];
  const base = locked.reduce(withhold, fixed.reduce(narrowTo, outer));
  const { declared, rest } = declareArguments(args, alwaysSent.reduce(requireAlong, base));
  checkCoverage(outer, { args, fixed, hidden, rules });
  const multiSegment = encode.filter(({ codec }) => codec.spec === 'slashes').map(({ path }) => String(path[1]));
  return {
    wire,
    outer,
    offered: rest,
    declared: paginate ? [...declared, pageCursor()] : declared,
    fixed,
    locked,
    encode,
    copies: leavesOf(args).flatMap(({ paths }) => paths.slice(1)),
    multiSegment,
    addedFiles: rules.add.filter(addsFile).map(({ path }) => String(path[1])),
    paginate,
    skipped,
  };
}

/** The path as the definition spells it, if the definition has that field. */
function presentPath(shape: Shape, path: FieldPath): FieldPath[] {
  if (!shapeAt(shape, path.slice(0, 1))) return [];
  try {
    const spelled = resolveRequestPath(shape, path, '');
    return shapeAt(shape, spelled) ? [spelled] : [];
  } catch (error) {
    if (error instanceof StalePath) return [];
    throw error;
  }
}

function pageCursor(): DeclaredArgument {
  const shape = new Shape(
    {
      types: ['string'],
      minLength: 1,
      description: "To go on where a call stopped, the value from that result's note.",
    },
    NO_PARTS,
  );
  return { name: PAGE_CURSOR.name, paths: [[PAGE_CURSOR.location]], shape, required: false };
}
