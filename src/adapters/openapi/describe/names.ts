// The words of a tool's name: what a person would choose, and what to add when two operations share it.
import { effectOf, readableWordsOf, startsWithVerb } from '../../../model/verbs.js';
import { VARIABLE } from './route.js';

export interface Naming {
  method: string;
  /** The key under `paths`, and the same with plain variables. */
  path: string;
  template: string;
  id: string | undefined;
  /** Whether the definition calls every operation by one word. Its author chose that style, so no noun is added. */
  isTerse: boolean;
}

const METHODS = 'get|post|put|patch|delete|head|options|trace';
const METHOD_AT_END = new RegExp(`_(?:${METHODS})$`);
/** springfox writes `listUsingGET_1`. */
const SPRINGFOX = new RegExp(`Using(?:${METHODS.toUpperCase()})(?:_?\\d+)?$`);
/** springdoc and grpc-gateway number a repeated name, as in `findAll_1` and `Greeter_SayHello_1`. */
const NUMBERED = /^([A-Za-z]+(?:_[A-Z][A-Za-z\d]*)?)_\d{1,2}$/;
/** PHP's namespaces, and the Python packages that Connexion needs in an id. */
const MODULE = /^.*(?:\\|\.(?:controllers|api\.endpoints)\.(?=\w+\.))/;
/** A digest, as swagger-php writes, or a UUID. */
const DIGEST = /^(?=.*\d)[\da-f]{16,}$|^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
/** Segments that many routes of a service share, and so say nothing about one of them. `v ` is left of `v{version}`. */
const FILLER = /^(?:api|apis|rest|v |v?\d+(?:[._]\d+)*(?:(?:alpha|beta)\d*)?)$/i;
/** With a verb, these still leave open what is acted on, as in `findAll` and `getById`. */
const VAGUE = new Set('all one by id ids page info detail details batch index store patch put post'.split(' '));

/** FastAPI writes the function's name, then the route with `_` for each other character, then the method. */
function functionName(id: string, { method, path, template }: Naming): string | undefined {
  const route = path.replace(/\W/g, '_');
  const stem = id.replace(METHOD_AT_END, '');
  if (stem === id || !stem.endsWith(route) || stem.length === route.length) return undefined;
  const name = stem.slice(0, -route.length);
  const words = readableWordsOf(name).filter((word) => !FILLER.test(word));
  const { resource, telling } = routeWords(template);
  // Other generators put only a prefix there, as in `api_barns_post`. It is no verb, and no word of the route.
  const isPrefix =
    words.length <= 1 && !effectOf(name) && !words.some((word) => telling.some((own) => own.startsWith(word)));
  if (!isPrefix || resource.length === 0) return name;
  return words.length === 0 ? '' : [...words, ...resource, method.toLowerCase()].join(' ');
}

function withoutNoise(id: string, naming: Naming): string {
  return (
    functionName(id, naming) ??
    id
      .replace(SPRINGFOX, '')
      .replace(NUMBERED, '$1')
      .replace(MODULE, '')
      .replace(/(?<=[a-z])(?:(?:Controller|Ctrl)(?=[_.:@#])|Service(?=_[A-Z]))/, '')
  );
}

/** Django REST framework, API Platform and Rails start an id with the route's `/api/v1`. */
function withoutRoutePrefix(words: string[], template: string): string[] {
  const at = words.findIndex((word) => !FILLER.test(word));
  if (at <= 0) return words;
  const { fixed, telling } = routeWords(template);
  const repeatsRoute = words[at] === telling[0] && words.slice(0, at + 1).every((word, i) => word === fixed[i]);
  return repeatsRoute ? words.slice(at) : words;
}

/** The words of an id, unless it says nothing. */
function idWords(naming: Naming): string[] | undefined {
  const { id, template } = naming;
  if (id === undefined || DIGEST.test(id)) return undefined;
  const meant = withoutNoise(id, naming);
  const words = readableWordsOf(meant);
  const latin = words.join('').replace(/\d/g, '').length;
  // A letter of another script, such as Chinese, can say as much as a short word.
  const other = meant.match(/[^\P{L}\p{Script=Latin}]/gu)?.length ?? 0;
  return latin > other * 3 ? withoutRoutePrefix(words, template) : undefined;
}

/** The parts of a plain template that a name can draw on. */
function routeWords(template: string): Record<'resource' | 'nested' | 'telling' | 'fixed' | 'by', string[]> {
  const segments = template.split(/[/?&#]/).filter((segment) => segment !== '');
  const literals = segments.map((segment) =>
    segment.replace(VARIABLE, ' ').replace(/\.(?:json|do|action|php|aspx)$/, ''),
  );
  const fixed = literals.filter((segment) => readableWordsOf(segment).length > 0);
  const telling = fixed.filter((segment) => !FILLER.test(segment));
  const last = /\{([^{}]+)\}(?:\.\w+)?$/.exec(segments.at(-1) ?? '')?.[1];
  return {
    resource: telling.slice(-1).flatMap(readableWordsOf),
    nested: telling.slice(-2).flatMap(readableWordsOf),
    telling: telling.flatMap(readableWordsOf),
    fixed: fixed.flatMap(readableWordsOf),
    by: last === undefined ? [] : ['by', ...readableWordsOf(last)],
  };
}

const newIn = (words: readonly string[], more: readonly string[]): string[] =>
  more.filter((word) => !words.includes(word) && !words.includes(word.replace(/s$/, '')));

/** Adds what is acted on. `getById` on /orders/{id} reads best as `get_orders_by_id`. */
function withSubject(words: readonly string[], subject: readonly string[]): string[] {
  const at = words.includes('by') ? words.indexOf('by') : words.length;
  return [...words.slice(0, at), ...newIn(words, subject), ...words.slice(at)];
}

function routeName({ method, template }: Naming): string[] {
  const { resource, telling, fixed, by } = routeWords(template);
  // In `POST /user/deleteAll`, the path has the verb and the method would only mislead.
  const hasVerb = (method === 'GET' || method === 'POST') && telling.length > 1 && startsWithVerb(resource);
  return [...(hasVerb ? [] : [method.toLowerCase()]), ...(telling.length > 0 ? telling : fixed), ...by];
}

/** Whether several operations each have one word of their own as their id, as `login`, `save` and `quit` do. */
export function areTerse(ids: readonly (string | undefined)[]): boolean {
  return ids.length > 1 && ids.every((id) => /^[a-z]+$/.test(id ?? '')) && new Set(ids).size === ids.length;
}

export function nameOf(naming: Naming): string {
  const own = idWords(naming);
  if (!own) return routeName(naming).join(' ');
  const isVague = !naming.isTerse && own.every((word) => VAGUE.has(word) || startsWithVerb([word]));
  return (isVague ? withSubject(own, routeWords(naming.template).resource) : own).join(' ');
}

/** What to try when the name is taken or too long. Each rank adds one kind of word, so twins are told apart alike. */
export function otherNames(naming: Naming): string[] {
  const { method, path, template } = naming;
  const verb = method.toLowerCase();
  const { resource, nested, fixed, by } = routeWords(template);
  const name = [...new Set(nameOf(naming).split(' '))];
  const ending = (words: readonly string[], more: readonly string[]): string[] => [...words, ...newIn(words, more)];
  return [
    name,
    withSubject(name, resource),
    ending(withSubject(name, resource), by),
    withSubject(name, nested),
    ending(name, [verb]),
    ending(withSubject(name, resource), [verb]),
    withSubject(name, fixed),
    ending(withSubject(name, fixed), by),
    ending(withSubject(name, fixed), [...by, verb]),
    routeName(naming),
    [verb, ...readableWordsOf(template)],
    [verb, ...readableWordsOf(path)],
  ].map((words) => words.join(' '));
}
