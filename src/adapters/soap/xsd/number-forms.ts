import { FieldError } from '../../../model/errors.js';
import type { FieldPath } from '../../../model/field-path.js';
import { isFloat, isInteger } from './built-in-types.js';
import { toJsonPattern } from './pattern.js';
import type { SimpleType } from './types.js';

/** More than the widest field of digits that a real format has. */
const MAX_ZEROS = 24;

/** The ways to write one number, from the shortest: with zeros before it and after its point, and with a plus. */
function* formsOfNumber(text: string, takesPoint: boolean): Generator<string> {
  const [, sign, whole, fraction = ''] = /^(?:\+|(-))?0*(\d*)(?:\.(\d*?)0*)?$/.exec(text) ?? [];
  if (whole === undefined) return;
  for (const lead of sign ? [sign] : ['', '+']) {
    for (let before = 0; before <= MAX_ZEROS; before++) {
      for (let after = 0; after <= (takesPoint ? MAX_ZEROS : 0); after++) {
        const places = fraction + '0'.repeat(after);
        yield `${lead}${'0'.repeat(before)}${whole || '0'}${places && '.'}${places}`;
      }
    }
  }
}

function otherForms(text: string, type: SimpleType): Iterable<string> | undefined {
  if (type.builtIn === 'boolean') return text === 'true' || text === '1' ? ['true', '1'] : ['false', '0'];
  if (isInteger(type)) return formsOfNumber(text, false);
  return type.builtIn === 'decimal' || isFloat(type) ? formsOfNumber(text, true) : undefined;
}

function compile(alternatives: readonly string[]): RegExp | [] {
  try {
    return new RegExp(toJsonPattern(alternatives) ?? '', 'u');
  } catch {
    // A pattern that cannot be read is left to the service.
    return [];
  }
}

const compiledPatterns = new WeakMap<object, readonly RegExp[]>();

function matcherOf(patterns: readonly (readonly string[])[]): (form: string) => boolean {
  const compiled = compiledPatterns.get(patterns) ?? patterns.flatMap(compile);
  compiledPatterns.set(patterns, compiled);
  return (form) => compiled.every((pattern) => pattern.test(form));
}

/**
 * A pattern binds how a number or a boolean is written, which JSON cannot say: 19.9 may have to go as `19.90`, and 42 as
 * `0042`. Throws a `FieldError` if no form of the value fits.
 */
export function inPatternForm(text: string, type: SimpleType, path: FieldPath): string {
  const { patterns } = type.facets;
  const forms = patterns && otherForms(text, type);
  if (!patterns || !forms) return text;
  const fits = matcherOf(patterns);
  if (fits(text)) return text;
  for (const form of forms) if (fits(form)) return form;
  throw new FieldError(path, `expected a value of the form ${patterns.map((each) => each.join(' or ')).join(' and ')}`);
}

/** Whether an integer's pattern takes some number only with zeros before it. */
export function demandsZeros(type: SimpleType): boolean {
  const { patterns, enumeration } = type.facets;
  if (!patterns || enumeration || !isInteger(type)) return false;
  const fits = matcherOf(patterns);
  return !fits('1') && [...formsOfNumber('1', false)].some((form) => form.startsWith('0') && fits(form));
}
