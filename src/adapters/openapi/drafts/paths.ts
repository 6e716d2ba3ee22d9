import { isUsualName } from '../../../model/field-names.js';
import { isObject, type WireValue } from '../../../model/json.js';
import { effectOf } from '../../../model/verbs.js';
import type { SampleRequest } from './sample.js';

/** `{id}`, `{{id}}`, `:id`, `<id>`, `$ID`, `${ID}` and `%ID%`, each as a whole segment. */
const PLACEHOLDER = /^(?:\$?\{\{?\$?([\w. -]+)\}?\}|[:$]([A-Za-z_][\w-]*)|<([\w.-]+)>|%([A-Za-z_]\w*)%)$/;
const IDENTIFIERS = [
  /^\+?\d+$|^\d+(?:\.\d+){3}$/,
  /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i,
  /^(?:[a-z]+_){0,2}(?=[a-z]*\d)[a-z\d]{14,}$/i,
  /^[a-z]+_(?:live|test)_[A-Za-z]{14,}$/,
  // `ORD-2024-0012`, `job-7` and `B7`.
  /^(?=.*\d{3})[\w.:~=-]+$/,
  /^[a-z]+[-_]\d+$/i,
  /^[A-Z]+\d+$/,
  // A token, an address, and text that had to be escaped.
  /^(?=.*\d)(?=.*[A-Z])[\w.=-]{24,}$/,
  /@|%[\dA-F]{2}/i,
];
/** A value within a segment, as in `People('ada')` and `items;owner=ada`. */
const INNER_VALUE = /(?<=\(')[^']+(?='\))|(?<=;(\w{1,40})=)[^;]+/;
/** Versions, and names of standards. */
const WORD_WITH_DIGITS = /^(?:v\d[\w.]*|(?:sha|x|iso|rfc|utf|pkcs|ipv|oauth)-?\d+|S3|EC2)$/i;
const PEOPLE = /^(?:u|users?|people|persons?|members?|accounts?|customers?|profiles?|patients?|employees?|authors?)$/i;
const NO_PERSON =
  /^(?:me|self|current|all|new|login|profile|settings|info|stats|status|export|preferences|by[-_]\w+|\w+s)$/i;
/** In a recording, what follows these is a person's own, unless it is a usual word. */
const BEFORE_A_VALUE =
  /^(?:by[-_]?\w+|user_?name|search|reset|invit(?:e|ation)s?|verify|confirm|activate|share|tokens?|keys?)$/i;
const OWN_FILE = /^~.|\.(?:pdf|docx?|xlsx?|pptx?|zip)$/i;
const NAMES_A_PERSON = /(?:^|_)(?:login|handle|user_?name|nickname)$/i;
const NAMES_A_RECORD = /(?:^|_)(?:id|uuid|slug|login|handle|user_?name|nickname)$|[a-z]Id$|^(?:ID|userName)$/;

export const isIdentifier = (text: string): boolean =>
  text.length > 200 || (!WORD_WITH_DIGITS.test(text) && IDENTIFIERS.some((pattern) => pattern.test(text)));

/** The texts by which replies name their records, each with whether it names a person. */
type Ids = ReadonlyMap<string, boolean>;

/** In a path, such a text is an id even if it looks like a word. */
export function idsIn(samples: readonly SampleRequest[]): Ids {
  const ids = new Map<string, boolean>();
  const visit = (value: WireValue, key: string): void => {
    if (Array.isArray(value)) for (const item of value) visit(item, key);
    else if (isObject(value)) for (const [name, field] of Object.entries(value)) visit(field, name);
    else if (typeof value === 'string' && value && NAMES_A_RECORD.test(key))
      ids.set(value, ids.get(value) || NAMES_A_PERSON.test(key));
  };
  for (const { replies = [] } of samples) visit(replies, '');
  return ids;
}

function isId(segment: string, before: string, { origin }: SampleRequest, ids: Ids): boolean {
  // A number or a date at the start, or after `api`, is a version.
  const isAtStart = /^(?:|api|rest)$/i.test(before);
  if (isIdentifier(segment)) return !(isAtStart && /^(?:\d{1,4}|\d{4}-\d\d(?:-\d\d)?)$/.test(segment));
  if (origin !== 'typed' && segment !== '' && !WORD_WITH_DIGITS.test(segment)) {
    const isOwn =
      ids.get(segment) ||
      (origin === 'recorded' ? PEOPLE.test(before) || BEFORE_A_VALUE.test(before) : /^user$/i.test(before));
    if (isOwn && !isUsualName(segment) && !/^(?:all|by)$/.test(segment)) return true;
  }
  if (isAtStart || segment === '' || WORD_WITH_DIGITS.test(before)) return false;
  const isPerson = PEOPLE.test(before) && !NO_PERSON.test(segment) && !effectOf(segment);
  return ids.has(segment) || (isPerson && (origin === 'recorded' || /s$/.test(before)));
}

function nameAfter(before: string): string {
  if (!/^[A-Za-z][\w-]*$/.test(before)) return 'id';
  const singular = before.replace(/ies$/, 'y').replace(/(?<![su])s$/, '');
  return `${singular.replaceAll('-', '_')}_id`;
}

export interface DraftedPath {
  template: string;
  variables: string[];
}

/** The path with a variable for each placeholder and each segment that looks like an id. */
export function templateOf(sample: SampleRequest, ids: Ids): DraftedPath {
  const variables: string[] = [];
  const declare = (wanted: string): string => {
    const plain = wanted.replace(/^[A-Z\d_]+$/, (name) => name.toLowerCase()).replaceAll(' ', '_');
    variables.push(variables.includes(plain) ? `${plain}${variables.length + 1}` : plain);
    return `{${variables.at(-1)}}`;
  };
  const segments: string[] = [];
  // Servlets put the session into the path.
  for (const segment of sample.path.replace(/;jsessionid=[^/]*/i, '').split('/')) {
    const [, stem = segment, extension = ''] = /^(.+)(\.(?:json|xml|csv|pdf))$/.exec(segment) ?? [];
    const before = segments.at(-1) ?? '';
    const written = PLACEHOLDER.exec(stem)?.slice(1).find(Boolean);
    if (written) segments.push(declare(written) + extension);
    else if (stem.includes('{'))
      segments.push(segment.replace(/\$?\{\{?\$?([\w. -]+)\}?\}/g, (_, name) => declare(name)));
    else if (sample.origin === 'recorded' && OWN_FILE.test(segment) && !isUsualName(stem))
      segments.push(segment.startsWith('~') ? `~${declare('user')}` : declare(nameAfter(before)));
    else if (INNER_VALUE.test(segment))
      segments.push(segment.replace(new RegExp(INNER_VALUE, 'g'), (_, name = 'id') => declare(name)));
    else segments.push(isId(stem, before, sample, ids) ? declare(nameAfter(before)) + extension : segment);
  }
  return { template: segments.join('/'), variables };
}
