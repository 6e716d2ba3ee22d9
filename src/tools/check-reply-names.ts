import type { Expression } from '../mapping/expression.js';
import { allRulesOf, type Placed } from '../mapping/rules.js';
import { SetupError } from '../model/errors.js';
import { isObject } from '../model/json.js';
import { mendOrQuote, nearMiss } from '../model/near-miss.js';
import type { Operation } from '../model/operation.js';
import type { Service } from '../model/service.js';
import { Redactor, redactedPaths } from '../privacy/redact.js';
import type { ConvertedTool } from './converted-tool.js';
import { declaredFields, partsOf, propertiesOf } from './declared-fields.js';
import type { StepsTool } from './steps/steps-tool.js';
import type { ToolSource } from './tool-source.js';

// Replies often hold more than their definitions say, so a rule may name a field that is not declared. But one that is
// a slip for a declared field would leak it, or take a failure for a success.

/** A field that a rule names, and the operations whose replies it is for. */
interface Mention {
  place: string;
  key: string;
  name: string;
  operations: Set<Operation>;
  /** The key before it, in a path. */
  parent?: string | undefined;
  /** It stands in a tool's own entry. */
  isOwn?: boolean | undefined;
  /** What its tools hide anyway. */
  redactor?: Redactor;
}

const singularsOf = (name: string): string[] => [
  name.replace(/ies$/, 'y'),
  name.replace(/es$/, ''),
  name.replace(/s$/, ''),
];

/** The names in some replies. The items of a wrapped XML list are elements whose name a definition often leaves out. */
function* namesIn(service: Service, operations: ReadonlySet<Operation>): Generator<string> {
  for (const [name, schema] of declaredFields(service, operations, 'output')) {
    yield name;
    if (isObject(schema) && schema.xml) yield* singularsOf(name);
  }
  for (const operation of operations) {
    yield* (operation.renamedInReply?.() ?? []).map(({ name }) => name);
    yield* operation.replyHeaders?.() ?? [];
  }
}

/** These say too little to tell what a longer name holds. */
const VAGUE = /^(?:id|key|name|code|type|number|value|data|date|text)$/i;

/** A field that holds what `key` names, under a longer name: `phone_number`, or for one tool also `home_phone`. */
function longerName({ name: key, isOwn }: Mention, fields: readonly string[]): string | undefined {
  if (VAGUE.test(key) || key.includes('*')) return undefined;
  const endings = ['number', 'no', 'nr', 'num', 'address', 'value'].map((word) => `${key}_${word}`);
  const longer = new Redactor(isOwn ? [...endings, `*_${key}`] : endings);
  return fields.find((field) => longer.hides(field) && !/page|next/i.test(field));
}

function checkName(service: Service, mention: Mention): void {
  const { place, key, name, operations, redactor } = mention;
  const own = new Redactor([name]);
  const isIt = (field: string): boolean => (redactor ? own.hides(field) : field === name);
  const declared = new Set<string>();
  for (const field of namesIn(service, operations)) {
    if (isIt(field)) return;
    declared.add(field);
  }
  const shown = [...declared].filter((field) => !redactor?.hides(field));
  // As in `redact: phone email`, which is one key.
  const listed = name.split(/\s+/).filter((word) => shown.includes(word));
  // As in `/user/name`, which is a JSON pointer.
  const steps = name.split('/').filter(Boolean);
  const dotted = steps.length > 1 && steps.every((step) => declared.has(step)) ? steps.join('.') : undefined;
  const meant =
    listed.length > 1
      ? `[${listed.join(', ')}]`
      : (dotted ?? nearMiss(name, shown) ?? (redactor && longerName(mention, shown)));
  // `redact` also keeps a request's values out of errors.
  if (!meant || (redactor && [...declaredFields(service, operations, 'input')].some(([field]) => isIt(field)))) return;
  throw new SetupError(`${key}: the reply declares no field ${name}`, {
    place,
    remedy: redactor
      ? mendOrQuote(name, meant)
      : `Did you mean ${meant}? If it is meant as it stands, write "${name}" in double quotes.`,
  });
}

/** Refuses `customer.phone` where the reply has `customer.contact.phone`, and nothing that the path could hide. */
function checkParent(service: Service, { place, name, parent, operations, redactor }: Mention): void {
  if (parent === undefined || parent === '*') return;
  const [outer, inner] = [new Redactor([parent]), new Redactor([name])];
  const fieldsIn = (schema: unknown): [string, unknown][] => [...partsOf(service, schema)].flatMap(propertiesOf);
  let skipped: string | undefined;
  for (const [field, schema] of declaredFields(service, operations, 'output')) {
    if (!outer.hides(field)) continue;
    const children = fieldsIn(schema);
    if (children.some(([child]) => inner.hides(child))) return;
    skipped ??= children.find(([, below]) => fieldsIn(below).some(([each]) => inner.hides(each)))?.[0];
  }
  if (skipped === undefined || redactor?.hides(skipped) || redactor?.leadsThrough(skipped)) return;
  if (
    redactedPaths(redactor?.rules ?? []).some(
      (path) => inner.hides(path.at(-1) ?? '') && (path.at(-2) ?? skipped) === skipped,
    )
  )
    return;
  throw new SetupError(`redact: the reply declares no field ${name} in ${parent}`, {
    place,
    remedy: `Did you mean ${parent}.${skipped}.${name}? If it is meant as it stands, write '${parent}."${name}"'.`,
  });
}

/** The fields that a condition reads below `root`, but for those in quotes. */
function fieldsOf({ paths, source }: Expression, ...root: string[]): string[] {
  return paths
    .filter((path) => root.every((step, at) => path[at] === step))
    .flatMap((path) => path.slice(root.length))
    .filter((name) => !source.includes(`"${name}"`));
}

/** Refuses a `redact`, `ok`, `failed` or `when` whose field is a near miss of one that the reply declares. */
export function checkReplyNames(
  { service, mapping }: ToolSource,
  calls: readonly ConvertedTool[],
  stepsTools: readonly StepsTool[],
): void {
  const isConcerned = allRulesOf(mapping).some(({ result, wait }) => result.redact || result.ok || wait);
  if (!isConcerned && stepsTools.length === 0) return;
  const mentions = new Map<string, Mention>();
  const note = (about: Omit<Mention, 'operations'>, ...operations: (Operation | undefined)[]): void => {
    const id = `${about.place} ${about.key} ${about.parent} ${about.name}`;
    const mention = mentions.get(id) ?? { ...about, operations: new Set() };
    mentions.set(id, mention);
    for (const operation of operations) if (operation) mention.operations.add(operation);
  };
  const noteRead = (key: string, rule: Expression & Placed, operation: Operation, ...root: string[]): void => {
    for (const name of fieldsOf(rule, ...root)) note({ place: rule.place, key, name }, operation);
  };
  for (const call of calls) {
    const { result, wait, origins, place } = call.rules;
    const polled = wait ? call.waitRecipes.poll?.operation : undefined;
    for (const entry of result.redact ?? []) {
      const isOwn = call.ownRules.result.redact?.includes(entry);
      const about = { place: origins?.redactPlaces?.[entry] ?? place, key: 'redact', redactor: call.redactor };
      for (const path of entry.split(',').map((text) => redactedPaths([text])[0] ?? []))
        for (const [at, name] of path.entries()) {
          if (name === '*' || entry.includes(`"${name}"`)) continue;
          note({ ...about, name, parent: path[at - 1], isOwn: isOwn && path.length === 1 }, call.operation, polled);
        }
    }
    // What a codec opens is not in the declared reply.
    if (result.decode.length > 0) continue;
    for (const operation of [call.operation, ...(polled ? [polled] : [])])
      if (result.ok) noteRead('ok', result.ok, operation);
    const { failed } = wait || {};
    if (failed && polled) noteRead('failed', failed, polled);
  }
  for (const { steps, rules } of stepsTools)
    for (const { name, mapped } of steps) {
      const { select, decode } = mapped.rules.result;
      if (select || decode.length > 0 || mapped.canWait) continue;
      for (const { when } of steps) if (when) noteRead('when', when, mapped.operation, 'steps', name);
      if (rules.result.ok) noteRead('ok', rules.result.ok, mapped.operation, 'steps', name);
    }
  for (const mention of mentions.values()) {
    checkName(service, mention);
    checkParent(service, mention);
  }
}
