import { createHash } from 'node:crypto';
import { type FieldPath, pathToString } from '../model/field-path.js';
import { LOCATIONS } from '../model/operation.js';
import { transliterate } from '../model/verbs.js';

const MAX_LENGTH = 64;
const LOCATION_ORDER: readonly (string | undefined)[] = LOCATIONS;
export const ARGUMENT_NAME = /^[A-Za-z_][A-Za-z0-9_]{0,63}$/;

export function shortHash(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 6);
}

/** A field's part of a flat name. */
export function spell(part: string): string {
  if (/^\w+$/.test(part)) return part;
  const unaccented = part.normalize('NFKD').replace(/\p{M}/gu, '');
  const isOtherScript = /(?![A-Za-z])\p{L}/u.test(unaccented);
  const words = (isOtherScript ? transliterate(part) : unaccented).split(/\W+/).filter(Boolean);
  return words.join('_') || `field_${shortHash(part)}`;
}

const SIGN_WORDS = new Map([
  ['[]', 'list'],
  ['<=', 'lte'],
  ['>=', 'gte'],
  ['!=', 'not'],
  ['<', 'lt'],
  ['>', 'gt'],
  ['!', 'not'],
  ['=', 'eq'],
  ['~', 'like'],
  ['$', 'dollar'],
  ['@', 'at'],
  ['#', 'hash'],
  ['*', 'star'],
  ['+', 'plus'],
  ['-', 'minus'],
]);

/** A field's name with its signs as words, for where nothing else tells it from another: `farm[]` beside `farm`. */
export function withSignsAsWords(part: string): string {
  return part.replace(/\[\]|[<>!]=|[<>!=~$@#*+]|^-|-$/g, (sign) => ` ${SIGN_WORDS.get(sign)} `);
}

/** Joins the parts of a path as the definition spells them, as far as hosts allow. */
export function flatName(parts: readonly string[]): string {
  if (parts.length === 1 && parts[0] && /^[A-Za-z_]\w*$/.test(parts[0])) return parts[0];
  const name = parts.map(spell).join('_');
  return /^\d/.test(name) ? `_${name}` : name;
}

export interface NameRequest {
  parts: readonly string[];
  path: FieldPath;
  /** Absent inside a list item. */
  location?: string | undefined;
}

/** Keeps both ends of a long name, since the last part says what the field is. */
export function withSuffix(name: string, path: FieldPath): string {
  const room = MAX_LENGTH - 7;
  const start = name.slice(0, 21).replace(/(?<=.)_[^_]*$/, '');
  const end = name.slice(start.length - room).replace(/^[^_]{0,20}_|^./, '');
  const shortened = name.length > room ? `${start}_${end}` : name;
  return `${shortened}_${shortHash(pathToString(path))}`;
}

const isVerbatim = ({ parts }: NameRequest): boolean => parts.every((part) => /^\w+$/.test(part));

function precedence(a: NameRequest, b: NameRequest): number {
  return (
    LOCATION_ORDER.indexOf(a.location) - LOCATION_ORDER.indexOf(b.location) ||
    a.path.length - b.path.length ||
    Number(isVerbatim(b)) - Number(isVerbatim(a))
  );
}

/** Gives each request a name. The outcome never depends on the order of fields in the definition. */
export function assignNames(requests: readonly NameRequest[], reserved: readonly string[]): string[] {
  const wanted = requests.map(({ parts }) => flatName(parts));
  const isFree = (name: string): boolean =>
    name.length <= MAX_LENGTH && name !== '__proto__' && !reserved.includes(name);
  if (new Set(wanted).size === wanted.length && wanted.every(isFree)) return wanted;
  const taken = new Map<string, NameRequest | undefined>([...reserved, '__proto__'].map((name) => [name, undefined]));
  const names: (string | undefined)[] = [];
  const award = (nameOf: (request: NameRequest, wish: string) => string | undefined): void => {
    const rivals = new Map<string, [number, NameRequest][]>();
    requests.forEach((request, index) => {
      const name = names[index] === undefined ? nameOf(request, wanted[index] ?? '') : undefined;
      if (name === undefined || name.length > MAX_LENGTH || taken.has(name)) return;
      rivals.set(name, [...(rivals.get(name) ?? []), [index, request]]);
    });
    for (const [name, claims] of rivals) {
      const [first, second] = claims.sort(([, a], [, b]) => precedence(a, b));
      if (!first) continue;
      taken.set(name, first[1]);
      if (!second || precedence(first[1], second[1]) < 0) names[first[0]] = name;
    }
  };
  award((_request, wish) => wish);
  award(({ location }, wish) =>
    location && taken.has(wish) && taken.get(wish)?.location !== location ? `${location}_${wish}` : undefined,
  );
  award(({ parts }) => flatName(parts.map(withSignsAsWords)));
  return requests.map(({ path }, index) => names[index] ?? withSuffix(wanted[index] ?? '', path));
}
