import type { Expression } from '../mapping/expression.js';
import { allRulesOf, type Placed } from '../mapping/rules.js';
import { SetupError } from '../model/errors.js';
import { isObject } from '../model/json.js';
import { mendOrQuote, nearMiss } from '../model/near-miss.js';
import type { JsonSchema, Operation } from '../model/operation.js';
import type { Service } from '../model/service.js';
import { Redactor, redactedPaths } from '../privacy/redact.js';
import type { ConvertedTool } from './converted-tool.js';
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
  /** What its tools hide anyway. */
  redactor?: Redactor;
}

/** The field names at any depth. It reads schemas as they are written, and no further than it is asked to. */
function* namesIn(service: Service, operations: Iterable<Operation>, part: 'input' | 'output'): Generator<string> {
  const refs = new Set<string>();
  for (const operation of operations) {
    const queue = new Set<unknown>();
    const add = (read: () => JsonSchema | undefined): void => {
      try {
        queue.add(read());
      } catch (error) {
        // A broken operation is reported by name when the tools are listed.
        if (!(error instanceof SetupError)) throw error;
      }
    };
    add(() => operation[part]());
    for (const { name } of operation.renamedInReply?.() ?? []) yield name;
    for (const schema of queue) {
      if (!isObject(schema)) continue;
      const { $ref, properties, items, prefixItems, additionalProperties, allOf, anyOf, oneOf } = schema;
      if (typeof $ref === 'string' && !refs.has($ref)) add(() => refs.add($ref) && service.resolveRef($ref));
      const fields = isObject(properties) ? properties : {};
      yield* Object.keys(fields);
      const inner = [Object.values(fields), items, prefixItems, additionalProperties, allOf, anyOf, oneOf].flat();
      for (const each of inner) queue.add(each);
    }
  }
}

function check(service: Service, { place, key, name, operations, redactor }: Mention): void {
  const own = new Redactor([name]);
  const isIt = (field: string): boolean => (redactor ? own.hides(field) : field === name);
  const declared = new Set<string>();
  for (const field of namesIn(service, operations, 'output')) {
    if (isIt(field)) return;
    declared.add(field);
  }
  const shown = [...declared].filter((field) => !redactor?.hides(field));
  // As in `redact: phone email`, which is one key.
  const listed = name.split(/\s+/).filter((word) => shown.includes(word));
  const meant = listed.length > 1 ? `[${listed.join(', ')}]` : nearMiss(name, shown);
  // `redact` also keeps a request's values out of errors.
  if (meant === undefined || (redactor && [...namesIn(service, operations, 'input')].some(isIt))) return;
  throw new SetupError(`${key}: the reply declares no field ${name}`, {
    place,
    remedy: redactor
      ? mendOrQuote(name, meant)
      : `Did you mean ${meant}? If it is meant as it stands, write "${name}" in double quotes.`,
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
    const id = `${about.place} ${about.key} ${about.name}`;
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
      const names = entry.split(',').flatMap((text) => redactedPaths([text])[0] ?? []);
      const about = { place: origins?.redactPlaces?.[entry] ?? place, key: 'redact', redactor: call.redactor };
      for (const name of names)
        if (name !== '*' && !entry.includes(`"${name}"`)) note({ ...about, name }, call.operation, polled);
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
  for (const mention of mentions.values()) check(service, mention);
}
