import { type ErrorDetails, SetupError } from '../model/errors.js';
import { ANY_DEPTH, EVERY_VALUE, type FieldPath, type PathStep, pathToString } from '../model/field-path.js';
import { LOCATIONS } from '../model/operation.js';
import { nearest, suggest } from '../model/suggest.js';
import { fieldsOf, outlineOf } from '../schema/outline.js';
import { ANY, type Shape } from '../schema/shape.js';

/** A search below `**` gives up, and accepts the path, after this many types. */
const MAX_TYPES_SEARCHED = 20_000;

/** A path that the definition does not have. In `defaults` it only means that the rule does not fit. */
export class StalePath extends SetupError {
  /** The path as the rule has it. */
  readonly path: string;
  /** Whether the definition has a name that is nearly the same. */
  readonly isNearMiss: boolean;

  constructor(path: FieldPath, reason: string, details: ErrorDetails & { isNearMiss?: boolean }) {
    super(`${pathToString(path)}: ${reason}`, details);
    this.path = pathToString(path);
    this.isNearMiss = details.isNearMiss ?? false;
  }
}

function childrenOf({ parts }: Shape): Shape[] {
  return [
    ...parts.fields.values(),
    ...(parts.positions?.values() ?? []),
    ...(parts.items ? [parts.items] : []),
    ...(parts.extra ? [parts.extra] : []),
  ];
}

function fieldNamed(outline: Shape, name: string, isHeader: boolean): string | undefined {
  const fields = fieldsOf(outline);
  if (fields.has(name)) return name;
  return isHeader
    ? [...fields.keys()].find((known) => known.toLowerCase() === name.toLowerCase())
    : outline.parts.aliases?.get(name);
}

const isFreeForm = (outline: Shape): boolean =>
  outline.admits('object') &&
  (Boolean(outline.parts.extra) || (outline.parts.fields.size === 0 && outline.parts.extra !== false));

class PathResolver {
  constructor(
    private readonly written: FieldPath,
    private readonly place: string,
    private readonly isRequest: boolean,
  ) {}

  #stale(reason: string, remedy: string, isNearMiss = false): StalePath {
    return new StalePath(this.written, reason, { place: this.place, remedy, isNearMiss });
  }

  resolve(shape: Shape, done: readonly PathStep[]): FieldPath {
    const step = this.written[done.length];
    if (step === undefined) return done;
    if (step === ANY_DEPTH) return this.#search(shape, [...done, step]);
    const outline = outlineOf(shape);
    const here = pathToString(done) || 'the input';
    if (step === EVERY_VALUE) {
      if (fieldsOf(outline).has('*')) return this.resolve(fieldsOf(outline).get('*') ?? ANY, [...done, '*']);
      if (isFreeForm(outline)) return this.resolve(outline.parts.extra || ANY, [...done, step]);
      throw this.#stale(
        `${here} is not a map`,
        outline.has('array') ? `Write ${here}[] for every item.` : 'Name its fields.',
      );
    }
    if (typeof step !== 'string') {
      if (!outline.admits('array')) throw this.#stale(`${here} is not a list`, 'Remove the brackets.');
      return this.resolve(typeof step === 'number' ? outline.itemAt(step) : (outline.parts.items ?? ANY), [
        ...done,
        step,
      ]);
    }
    const isHeader = this.isRequest && done.length === 1 && done[0] === 'header';
    const name = fieldNamed(outline, step, isHeader);
    if (name !== undefined) return this.resolve(fieldsOf(outline).get(name) ?? ANY, [...done, name]);
    if (this.isRequest && done.length === 0) return this.#absentLocation(step);
    if (isHeader || isFreeForm(outline)) return this.resolve(outline.parts.extra || ANY, [...done, step]);
    if (outline.has('array'))
      throw this.#stale(`${here} is a list`, `Write ${here}[] for every item, or ${here}[0] for the first.`);
    if (!outline.has('object'))
      throw this.#stale(`${here} has no fields`, 'If it holds JSON text, give it the json codec.');
    const known = [...fieldsOf(outline).keys()];
    const isNearMiss = nearest(step, known) !== undefined;
    const orAdd = this.isRequest && !isNearMiss ? ' If the definition forgot it, declare it under `add`.' : '';
    throw this.#stale(`${here} has no field ${step}`, suggest(step, known) + orAdd, isNearMiss);
  }

  #absentLocation(step: string): FieldPath {
    if (step === 'header') return this.resolve(ANY, [step]);
    if (LOCATIONS.some((location) => location === step))
      throw this.#stale(
        `the operation has no ${step} fields`,
        'If the definition forgot this one, declare it under `add`.',
      );
    throw this.#stale(
      'a path starts with its location',
      suggest(step, LOCATIONS),
      nearest(step, LOCATIONS) !== undefined,
    );
  }

  #search(start: Shape, done: readonly PathStep[]): FieldPath {
    const step = this.written[done.length];
    const queue = new Set([start]);
    const origins = new Set<string>();
    const names = new Set<string>();
    let mayBeAnywhere = typeof step !== 'string';
    for (const shape of queue) {
      const outline = outlineOf(shape);
      if (queue.size > MAX_TYPES_SEARCHED) return [...done, ...this.written.slice(done.length)];
      if (outline.origin !== '' && origins.has(outline.origin)) continue;
      origins.add(outline.origin);
      mayBeAnywhere ||= isFreeForm(outline) && outline.has('object');
      for (const name of outline.parts.fields.keys()) names.add(name);
      try {
        if (typeof step === 'string' && fieldNamed(outline, step, false)) return this.resolve(shape, done);
      } catch (error) {
        if (!(error instanceof StalePath)) throw error;
      }
      for (const child of childrenOf(outline)) queue.add(child);
    }
    if (mayBeAnywhere || !outlineOf(start).facts.types) return [...done, ...this.written.slice(done.length)];
    const isNearMiss = nearest(String(step), names) !== undefined;
    throw this.#stale('no field matches at any depth', suggest(String(step), names), isNearMiss);
  }
}

/** The path as the definition spells it. Headers, and fields of free-form objects, need no declaration. */
export function resolveRequestPath(input: Shape, path: FieldPath, place: string): FieldPath {
  return new PathResolver(path, place, true).resolve(input, []);
}

export function resolveReplyPath(output: Shape, path: FieldPath, place: string): FieldPath {
  return new PathResolver(path, place, false).resolve(output, []);
}

/** The names of the fields at any depth of a shape. */
export function fieldNamesIn(shape: Shape): Set<string> {
  const names = new Set<string>();
  const queue = new Set([shape]);
  for (const each of queue) {
    const outline = outlineOf(each);
    for (const name of outline.parts.fields.keys()) names.add(name);
    if (queue.size < MAX_TYPES_SEARCHED) for (const child of childrenOf(outline)) queue.add(child);
  }
  return names;
}
