import { fieldsReached, fieldsShown } from '../mapping/fields-reached.js';
import { allRulesOf, type FixedRule, LATER, type Mapping, type ToolRules } from '../mapping/rules.js';
import { anySelects } from '../mapping/selector.js';
import { type FieldPath, startsWith } from '../model/field-path.js';
import { isObject, quoteBigIntegers } from '../model/json.js';
import type { Boundaries, Bounded, ReachRule } from '../model/operation.js';
import { reads } from '../model/reading.js';
import { leavesOf, Redactor, redactedPaths } from '../privacy/redact.js';
import { valueAt } from '../schema/value-paths.js';
import { findOperation, type ToolSource } from './tool-source.js';

/** A mapping may spell a field in another case than the definition does. */
const folded = (path: FieldPath): FieldPath =>
  path.map((step) => (typeof step === 'string' ? step.toLowerCase() : step));

/** The rules that fix one of these fields, anywhere in the mapping. */
function fixing(mapping: Mapping, fields: readonly FieldPath[]): FixedRule[] {
  if (fields.length === 0) return [];
  const meets = (path: FieldPath): boolean =>
    fields.map(folded).some((field) => startsWith(path, field) || startsWith(field, path));
  return allRulesOf(mapping).flatMap(({ fixed }) => fixed.filter(({ path }) => meets(folded(path))));
}

/** The words of a fixed filter that may name a field. Of a condition with a `field`, only that can. */
export function namesFilteredBy({ path, source }: FixedRule): string[] {
  if (path.at(-1) === 'op' || path.at(-1) === 'value') return [];
  const written = source.kind === 'literal' ? source.value : source.kind === 'from' ? source.expression.source : null;
  const texts = [written].flat().flatMap((each) => leavesOf(isObject(each) ? (each.field ?? null) : each));
  return texts.flatMap((text) => text.match(/[\p{L}\p{N}_]+/gu) ?? []);
}

/** The rules that say who may use a tool. */
function guardsOf({ scopes = [], allow = [] }: ToolRules): string[] {
  return [...scopes, ...allow.filter((rule) => reads(rule, 'caller')).map(({ source }) => source)];
}

const readGuards = new WeakMap<Mapping, readonly string[]>();

/** Whether some reads are only for certain callers, and a tool with these rules is for others too. */
function lacksGuard(source: ToolSource, rules: ToolRules): boolean {
  const { mapping, service } = source;
  const guards = readGuards.get(mapping) ?? [
    ...mapping.groups.flatMap((group) =>
      service.operations.some((operation) => operation.traits.readOnly && anySelects(group.match, operation))
        ? guardsOf(group.rules)
        : [],
    ),
    ...mapping.tools.flatMap((tool) => {
      const own = guardsOf(tool.rules);
      return own.length > 0 && findOperation(tool.operation, source).traits.readOnly ? own : [];
    }),
  ];
  readGuards.set(mapping, guards);
  return guards.some((guard) => !guardsOf(rules).includes(guard));
}

/** The paths that a mapping itself offers for one of these fields, as an argument's `enum` or `default`. */
function listedInArguments({ args }: ToolRules, fields: readonly FieldPath[]): ReachRule[] {
  return args
    .filter(({ paths }) => paths.some((path) => fields.some((field) => startsWith(folded(path), folded(field)))))
    .flatMap(({ keywords, default: given, place }) =>
      [keywords.enum, isObject(keywords.items) ? keywords.items.enum : undefined, given?.value]
        .flat()
        .flatMap((path) =>
          typeof path === 'string' ? { path: path.replace(/ (?:asc|desc)$/i, ''), place, isDefault: true } : [],
        ),
    );
}

function pathsReadBy({ result: { select, ok, view }, paginate, asStep }: ToolRules): Boundaries['pathsRead'] {
  const { items, next } = paginate || {};
  // What comes after `select` or `items` reads what they give, and no longer the reply.
  const ofResult = items ? [] : [select ?? view];
  const paths = [ok, items, next, ...ofResult].flatMap((expression) => (expression ? fieldsReached(expression) : []));
  return select || items ? paths : [...paths, ...(asStep?.pathsRead ?? [])];
}

/** A `select` that gives whole records hides no field, and one that only counts is there to be filtered. */
function pathsShownBy({ result, args, fixed }: ToolRules, fields: readonly FieldPath[]): Boundaries['pathsShown'] {
  const shown = result.select ? fieldsShown(result.select) : [];
  if (shown.length === 0 || shown.some((path) => path.length === 0)) return undefined;
  const isBounded = (path: FieldPath): boolean => fields.some((field) => startsWith(folded(path), folded(field)));
  const written = [
    ...args.flatMap(({ paths, keywords, default: given }) =>
      paths.some(isBounded) ? JSON.stringify([keywords.enum, given?.value]) : [],
    ),
    ...fixed.flatMap(({ path, source }) =>
      isBounded(path) && source.kind === 'from' && reads(source.expression, 'args') ? source.expression.source : [],
    ),
  ];
  const named = written.flatMap((text) => text.match(/[\p{L}\p{N}_/.]+/gu) ?? []);
  return [...shown, ...named.map((path) => path.split(/[./]/))];
}

/** `rules` are those of a tool or a step, with their defaults. */
export function boundariesOf(source: ToolSource, { fields, filters = [] }: Bounded, rules: ToolRules): Boundaries {
  const { mapping } = source;
  const { result, reach, fixed, asStep } = rules;
  const redacted = result.redact ?? [];
  const redactor = new Redactor(redacted);
  const holders = new Redactor(redactedPaths(redacted).flatMap((path) => path.slice(0, -1)));
  const fixedFilters = fixing(mapping, filters);
  const filtered = new Set(fixedFilters.flatMap(namesFilteredBy));
  const callersRoots = ['args', LATER, ...(asStep?.hasCallersItems ? ['item'] : [])];
  const isPartial = mapping.include !== undefined || mapping.exclude.length > 0 || fixedFilters.length > 0;
  return {
    isNarrowed: isPartial || lacksGuard(source, rules) || reach !== undefined || asStep?.isSelected === true,
    reach: [
      ...(reach ?? []),
      ...listedInArguments(
        rules,
        fields.filter((field) => !filters.some((filter) => startsWith(field, filter))),
      ),
    ],
    excludes: (operation) => anySelects(mapping.exclude, operation),
    redactedPaths: redactedPaths(redacted),
    redacts: (name) => redactor.hides(name),
    redactsInside: (name) => holders.hides(name),
    filtersBy: (name) => filtered.has(name),
    select: result.select ?? undefined,
    pathsShown: pathsShownBy(rules, fields),
    pathsRead: pathsReadBy(rules),
    literalAt(field) {
      for (const { path, source, place } of fixed) {
        if (source.kind !== 'literal' || !startsWith(folded(field), folded(path))) continue;
        const value = valueAt(source.value, field.slice(path.length));
        if (value !== undefined) return { value: quoteBigIntegers(value), place };
      }
      return undefined;
    },
    isFixed: (field) =>
      fixed.some(
        ({ path, source }) =>
          startsWith(folded(field), folded(path)) &&
          !(source.kind === 'from' && reads(source.expression, ...callersRoots)),
      ),
  };
}
