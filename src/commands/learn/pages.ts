import { mappingFormat } from '../../mapping/format.js';
import { readToolRules } from '../../mapping/read-tool-rules.js';
import { RuleReader } from '../../mapping/rule-reader.js';
import { YamlFile } from '../../mapping/yaml-file.js';
import { type FieldPath, pathToString, startsWith } from '../../model/field-path.js';
import { isObject, type Json, type JsonObject, quoteBigIntegers } from '../../model/json.js';
import { Secrets } from '../../privacy/secrets.js';
import { selectFor } from '../../results/cut.js';
import { isIdentity } from '../../results/field-roles.js';
import { outlineOf } from '../../schema/outline.js';
import type { Shape } from '../../schema/shape.js';
import { valueAt } from '../../schema/value-paths.js';
import { ConvertedTool } from '../../tools/converted-tool.js';
import { snakeCase } from '../../tools/tool-names.js';
import { faultOf } from '../survey.js';
import { looksFailed } from './envelope.js';
import { fieldOf, type Inputs, type Prober, type Sighting } from './prober.js';
import { type FoundList, isFieldName, listsOf, named, PAGING } from './reply-parts.js';

const LINK = /^(?:https?:)?\/.*[?=]/;
/** Past the end of most lists, and within the depth that search engines allow. */
const FAR = { page: 200, offset: 5000 };

/** Keys of a tool, as a mapping writes them. */
export interface PagingKeys {
  add?: JsonObject;
  paginate: JsonObject;
}

export interface FoundPages {
  keys: PagingKeys;
  /** Where a reply has its items. */
  path: readonly string[];
  /** How many the second page had. */
  count: number;
}

interface InputField {
  path: FieldPath;
  word: string;
  shape: Shape;
  /** It has no name, and `word` is one of its possible meanings. */
  isGuess?: boolean;
}

/** The fields that could take a position. An RPC method has them one level down, in one of its parameters. */
function inputFields({ recipe: { plan }, flattened }: ConvertedTool): InputField[] {
  const found: InputField[] = [];
  const visit = (shape: Shape, path: FieldPath): void => {
    const { fields, positions = [] } = outlineOf(shape).parts;
    for (const [step, inner] of [...fields, ...positions]) {
      const here = [...path, step];
      const outline = outlineOf(inner);
      const name =
        typeof step === 'string'
          ? step
          : flattened.scope.bindings.find(({ paths }) => pathToString(paths[0]) === pathToString(here))?.name;
      if (path.length === 0 || outline.has('object') || outline.parts.positions) {
        if (here.length < (typeof step === 'number' ? 4 : 3)) visit(outline, here);
      } else if (name && !outline.has('array')) found.push({ path: here, word: snakeCase(name), shape: outline });
    }
  };
  visit(plan.wire, []);
  const open = found.filter(
    ({ path }) => path[0] !== 'path' && !plan.locked.some((locked) => startsWith(path, locked)),
  );
  return [...open, ...unnamedPair(open)];
}

/** Two numbers that go by their place alone, as in `list(0, 20)`, are mostly a position and a size. */
function unnamedPair(fields: readonly InputField[]): InputField[] {
  const [position, size, ...others] = fields.filter(
    ({ word, shape }) =>
      /(?:^|_)(?:arg|item|params?)_?\d+$/.test(word) && (shape.has('integer') || shape.has('number')),
  );
  if (!position || !size || others.length > 0) return [];
  return [
    { ...position, word: 'offset', isGuess: true },
    { ...position, word: 'page', isGuess: true },
    { ...size, word: 'limit' },
  ];
}

/** The values around a list, each with the expression that reads it. */
function fieldsBeside(value: Json, path: readonly string[] = []): { key: string; source: string; value: Json }[] {
  if (!isObject(value) || path.length > 2) return [];
  return Object.entries(value)
    .filter(([key]) => isFieldName(key))
    .flatMap(([key, inner]) =>
      isObject(inner) ? fieldsBeside(inner, [...path, key]) : { key, source: selectFor([...path, key]), value: inner },
    );
}

function cursorsIn({ body, reply }: Sighting): { key: string; source: string }[] {
  const inHeaders = Object.entries(reply.headers ?? {}).map(([key, value]) => ({
    key,
    source: `$reply.${selectFor(['headers', key])}`,
    value,
  }));
  const isCursor = (value: Json): boolean =>
    (typeof value === 'number' && value !== 0) || (typeof value === 'string' && value !== '' && !LINK.test(value));
  return [...fieldsBeside(body), ...inHeaders].filter(({ key, value }) => named(PAGING.next, key) && isCursor(value));
}

/** What the field for a cursor is probably called: `page_token` for `next_page_token`, and `next_token` for itself. */
function namesFor(key: string): string[] {
  const name = snakeCase(key).replace(/^.*next_?(?=token|cursor|marker|page)/, 'next_');
  const names = [name.replace(/^next_(?!token|key)/, ''), name];
  const inCamelCase = (text: string): string => text.replace(/_(.)/g, (_all, letter: string) => letter.toUpperCase());
  return [...new Set(names.map((each) => (/[a-z][A-Z]/.test(key) ? inCamelCase(each) : each)))];
}

interface Candidate extends PagingKeys {
  /** Its first page must start as the plain reply does, or else it would skip items. */
  mustStartAlike?: boolean;
  /** Only a page of several items shows whether its field counts items or pages. */
  needsSeveral?: boolean | undefined;
}

function cursorCandidates(seen: Sighting, fields: readonly InputField[]): Candidate[] {
  const { operation, recipe } = seen.tool;
  const place = fields.some(({ path }) => path[0] === 'body') ? 'body' : 'query';
  return cursorsIn(seen)
    .slice(0, 2)
    .flatMap(({ key, source: next }): Candidate[] => {
      const names = namesFor(key);
      const declared =
        fields.find(({ word }) => names.map(snakeCase).includes(word)) ??
        fields.find(({ word }) => PAGING.cursor.test(word));
      if (declared) return [{ paginate: { next, into: pathToString(declared.path) } }];
      // Only a request by route can carry a field that its definition has left out.
      return (operation.route ? names : [])
        .filter((name) => !recipe.plan.locked.some((locked) => startsWith([place, name], locked)))
        .map((name) => `${place}.${name}`)
        .map((into) => ({ add: { [into]: { type: 'string' } }, paginate: { next, into } }));
    });
}

/** The expression by which a reply says that there is another page: a flag, or else a link that the last page lacks. */
function saysMore(body: Json): string | undefined {
  const fields = fieldsBeside(body);
  const hasLinks = fields.some(({ key }) => /^prev(?:ious)?$/i.test(key));
  const flag = fields.find(({ key, value }) => named(PAGING.more, key) && typeof value === 'boolean');
  const link = fields.find(
    ({ key, value }) => /^next$/i.test(key) && (value === null ? hasLinks : LINK.test(String(value))),
  );
  return (flag ?? link)?.source;
}

function countedCandidates({ inputs, body }: Sighting, fields: readonly InputField[], items: FoundList): Candidate[] {
  const more = saysMore(body);
  const numbered = (['page', 'offset'] as const).flatMap((by) => {
    const field = fields.find(
      ({ word, shape }) => PAGING[by].test(word) && (shape.admits('integer') || /page|offset/.test(word)),
    );
    if (!field) return [];
    const into = pathToString(field.path);
    const usual = by === 'offset' || Number(field.shape.facts.default) === 0 ? 0 : 1;
    // Where the plain read had to name a page, it shows nothing of where pages start. Then the lower start goes first.
    const wasGiven = inputs.has(into);
    return (wasGiven ? [0, 1] : [usual, 1 - usual])
      .filter((start) => start >= (field.shape.facts.minimum ?? 0))
      .map((start) => ({
        paginate: { by, into, ...(start !== usual && { start }), ...(more && { next: more }) },
        mustStartAlike: !wasGiven,
        needsSeveral: field.isGuess,
      }));
  });
  const after = fields.find(({ word }) => PAGING.lastId.test(word));
  const id = isObject(items.items[0]) ? Object.keys(items.items[0]).find(isIdentity) : undefined;
  if (!after || !id) return numbered;
  const last = selectFor([...items.path, -1, id]);
  return [...numbered, { paginate: { next: more ? `${more} && ${last}` : last, into: pathToString(after.path) } }];
}

/** The tool as it would be with these keys, unless they do not fit it. */
function toolWith(tool: ConvertedTool, keys: PagingKeys): ConvertedTool | undefined {
  const file = YamlFile.of(tool.name, { tools: { tool: keys } });
  const { add, paginate } = readToolRules(
    new RuleReader(file, [], new Secrets(), ['tools', 'tool']),
    file.parse(mappingFormat).tools?.tool ?? {},
  );
  const { name, operation, source, ownRules } = tool;
  const changed = new ConvertedTool(name, operation, source, { ...ownRules, add: [...ownRules.add, ...add], paginate });
  return faultOf(changed) ? undefined : changed;
}

/** An item is known by its id where it has one, since its other fields may change between two reads. */
function identityOf(item: Json): string {
  const ids = isObject(item)
    ? Object.entries(item).filter(([key]) => isIdentity(key) || /^(?:name|key)$/i.test(key))
    : [];
  return JSON.stringify(ids.length > 0 ? ids : item);
}

async function tryPaging(
  plain: Sighting,
  inputs: Inputs,
  list: FoundList,
  candidate: Candidate,
  prober: Prober,
): Promise<FoundPages | undefined> {
  const { add, paginate, mustStartAlike, needsSeveral } = candidate;
  const keys = {
    ...(add && { add }),
    paginate: { ...(list.path.length > 0 && { items: selectFor(list.path) }), ...paginate },
  };
  const tool = toolWith(plain.tool, keys);
  const itemsOf = (seen: Sighting | undefined): string[] => {
    const items = seen?.reply.ok ? valueAt(seen.body, list.path) : undefined;
    return Array.isArray(items) ? items.map((item) => identityOf(quoteBigIntegers(item))) : [];
  };
  const startsWell = ([first]: readonly Sighting[]): boolean => {
    const items = itemsOf(first);
    return items.length >= (needsSeveral ? 2 : 1) && (!mustStartAlike || items[0] === itemsOf(plain)[0]);
  };
  const given = new Map([...inputs].filter(([field]) => field !== paginate.into));
  const pages = tool ? await prober.pages(tool, given, (seen) => seen.length < 2 && startsWell(seen)) : [];
  const [first = [], second = []] = pages.map(itemsOf);
  const earlier = new Set(first);
  if (second.length === 0 || second.some((item) => earlier.has(item))) return undefined;
  const { by, next } = paginate;
  // Where the plain reply reaches that far, it shows whether a counted page has skipped items.
  const whole = itemsOf(plain);
  const expected = by && whole[0] === first[0] ? whole[first.length] : undefined;
  if (expected !== undefined && expected !== second[0]) return undefined;
  // Counted pages end at an empty one. If the service fails there instead, so would every call.
  const far =
    !next &&
    (by === 'page' || by === 'offset') &&
    toolWith(plain.tool, { paginate: { ...keys.paginate, start: FAR[by] } });
  const beyond = far ? await prober.read(far, given) : undefined;
  return beyond && looksFailed(beyond) ? undefined : { keys, path: list.path, count: second.length };
}

/** The inputs with a page size that splits what the plain read gave, so that even a short list has a second page. */
function withSmallPages({ tool, inputs }: Sighting, { items }: FoundList, fields: readonly InputField[]): Inputs {
  const offered = new Set(tool.flattened.scope.bindings.map(fieldOf));
  const size = fields.find(({ word, path }) => PAGING.size.test(word) && offered.has(pathToString(path)));
  // A page that is full has split the list already.
  if (!size || items.length < 2 || inputs.get(pathToString(size.path)) === items.length) return inputs;
  const { minimum = 1, maximum = items.length } = size.shape.facts;
  // With one item a page, an offset cannot be told from a page number.
  const wanted = items.length === 3 ? 2 : Math.floor(items.length / 2);
  return new Map([...inputs, [pathToString(size.path), Math.max(minimum, Math.min(wanted, maximum, 10))]]);
}

/** Whether a reply is a list that may have a second page. The mapping's own `paginate` makes no difference here. */
export function mayHavePages(seen: Sighting): boolean {
  const [list] = listsOf(seen.body);
  if (!list || seen.tool.operation.paging) return false;
  if (seen.reply.nextPage || cursorsIn(seen).length > 0) return true;
  const isOfPaging = ({ word }: InputField): boolean =>
    [PAGING.page, PAGING.offset, PAGING.size, PAGING.lastId].some((pattern) => pattern.test(word));
  const tellsOfMore = fieldsBeside(seen.body).some(
    ({ key, value }) =>
      (named(PAGING.more, key) && value === true) || (/^total/i.test(key) && Number(value) > list.items.length),
  );
  return (
    (list.items.length > 1 || tellsOfMore) &&
    (Boolean(seen.tool.rules.paginate) || inputFields(seen.tool).some(isOfPaging))
  );
}

/** Tries each way of paging that the reply and the inputs suggest, with the real rules, until one gives a second page. */
export async function findPages(plain: Sighting, prober: Prober): Promise<FoundPages | undefined> {
  const [list, other] = listsOf(plain.body);
  // Joined pages would lose a second list.
  if (!list || isObject(other?.items[0])) return undefined;
  const fields = inputFields(plain.tool);
  const counted = countedCandidates(plain, fields, list);
  const hasCursor = cursorsIn(plain).length > 0;
  const inputs =
    hasCursor || (plain.reply.nextPage && counted.length === 0) ? plain.inputs : withSmallPages(plain, list, fields);
  const mayGetCursor = !hasCursor && (counted.length === 0 || fields.some(({ word }) => PAGING.cursor.test(word)));
  const small = (mayGetCursor && (await prober.read(plain.tool, inputs))) || plain;
  const byLink = small.reply.nextPage ? [{ paginate: { by: 'link' } }] : [];
  const byCursor = cursorCandidates(small, fields);
  const isDeclared = ({ add }: Candidate): boolean => !add;
  for (const candidate of [
    ...byCursor.filter(isDeclared),
    ...counted,
    ...byLink,
    ...byCursor.filter((each) => !isDeclared(each)),
  ]) {
    const found = await tryPaging(plain, inputs, list, candidate, prober);
    if (found) return found;
  }
  return undefined;
}
