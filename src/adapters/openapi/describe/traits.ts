import { isUsualName } from '../../../model/field-names.js';
import type { Traits } from '../../../model/operation.js';
import {
  type Effect,
  effectOf,
  isDestructive,
  leadingEffect,
  soundsDestructive,
  startsWithVerb,
  wordsOf,
} from '../../../model/verbs.js';
import type { Definition } from '../document/definition.js';
import { asNode, asText } from '../document/node.js';
import type { OperationNode } from './layout.js';
import { isStreamType, successContent } from './responses.js';

const SAFE_METHODS = new Set(['GET', 'HEAD', 'OPTIONS', 'TRACE', 'QUERY', 'PROPFIND', 'REPORT', 'SEARCH']);

/** Whatever lies behind these may change anything, whichever method reaches it. */
const TUNNEL = /[/:](?:exec|proxy|attach|port-?forward)(?:[/?#]|$)/i;
/** In `StopPoint_Get`, the first word belongs to a noun. */
const GROUP = /^[A-Z][a-z]+[A-Z][A-Za-z]*_/;
/** The method, where a generator has put it into an id. */
const METHOD_IN_ID = /^(?:GET|POST)_|Using(?:GET|POST)(?:_?\d+)?$|_(?:get|post)$/;
const ADDS_A_THING = /^(?:add|create)(?!.*restore)/i;
const PLURAL = /[^sui]s$/;

/** The last part of a path that is no variable: `delete` in `/orders/delete/{id}.do` and in `/#Action=Delete`. */
function actionOf(path: string): { words: string[]; isLast: boolean } {
  const named = /[?&#](?:action|method|op|cmd|act)=([\w.-]+)/i.exec(path)?.[1];
  const route = named ?? path.replace(/[?#].*/, '').replace(/\.(?:do|action|json|xml|php|aspx?|ashx|cgi|html?)$/i, '');
  const parts = route.split(/[/:.](?![^{]*\})/).filter((part) => part !== '');
  const at = parts.findLastIndex((part) => !part.includes('{'));
  return { words: wordsOf(parts[at] ?? ''), isLast: at === parts.length - 1 };
}

function effectOfPath(path: string): Effect | undefined {
  // A lone `run` is a noun, but in `/jobs/{id}/run` the path gives it an object.
  if (/\}[/:]run\/?$/i.test(path)) return 'changes';
  const { words, isLast } = actionOf(path);
  const effect = effectOf(words.join(' '));
  // Before a variable a verb often names a collection, as in `/stop/{id}`. The verbs of removing seldom do.
  return isLast || effect === 'removes' ? effect : undefined;
}

/** An id that is made of the method and the path, as `getAdminStockClear` is, adds nothing to them. */
function repeatsRoute(id: string, path: string): boolean {
  const [first, ...rest] = wordsOf(id);
  return first === 'get' && rest.length > 1 && wordsOf(path).join('').endsWith(rest.join(''));
}

function opensWithReading(prose: string): boolean {
  const [opening = ''] = wordsOf(prose.slice(0, 40).replace(/<[^>]*>/g, ''));
  const stem = PLURAL.test(opening) ? opening.slice(0, -1) : opening;
  return ['return', 'give', 'download'].includes(stem) || leadingEffect([stem]) === 'reads';
}

const actionId = ({ operation }: OperationNode): string =>
  (asText(operation.operationId) ?? '').replace(METHOD_IN_ID, '').replace(GROUP, '');

/** Old services use GET or POST for everything, and name the action in the id or at the end of the path. */
function namedEffect(source: OperationNode): Effect | undefined {
  const { path, operation } = source;
  const written = actionId(source);
  const id = repeatsRoute(written, path) ? '' : written;
  const ofId = effectOf(id);
  if (ofId === 'reads') return ofId;
  const ofPath = effectOfPath(path);
  // `UpdateNodeDrain` on `/node/{id}/drain` drains, but `addStop` on `/trips/{id}/stop` only adds.
  const pathDecides = ofPath === 'removes' || (ofPath === 'disrupts' && !ADDS_A_THING.test(id));
  const effect = pathDecides ? ofPath : (ofId ?? ofPath);
  const words = wordsOf(id);
  if (effect === undefined || (startsWithVerb(words) && leadingEffect(words) === effect)) return effect;
  // Any other verb may be a noun, as in `/trips/{id}/stop`, so a summary such as "Lists the stops" overrules it.
  return opensWithReading(asText(operation.summary ?? operation.description) ?? '') ? 'reads' : effect;
}

/** With `?action=dial`, GET merely carries an order. A usual noun, as in `?action=status`, asks for a report. */
function givesUnknownOrder({ path, operation }: OperationNode): boolean {
  const action = /[?&](?:action|act|op|operation|cmd|command|do)=([\w.-]+)/i.exec(path)?.[1];
  if (action === undefined || wordsOf(action).every((word) => isUsualName(word))) return false;
  return !opensWithReading(asText(operation.summary ?? operation.description) ?? '');
}

/** Azure answers 200 or 201 for some jobs, and tells them apart by a header. */
function startsJob({ method, operation }: OperationNode, definition: Definition): boolean {
  const responses = asNode(operation.responses);
  if ('202' in responses || operation['x-ms-long-running-operation'] === true) return true;
  if (SAFE_METHODS.has(method) || !('201' in responses)) return false;
  const headers = Object.keys(asNode(definition.followIfSound(responses['201']).headers));
  return headers.some((name) => /^(?:operation-location|azure-asyncoperation)$/i.test(name));
}

export function traitsOf(source: OperationNode, definition: Definition): Traits {
  const { method, path, operation } = source;
  const isTunnel = TUNNEL.test(path);
  const overwrites = method === 'PUT' || method === 'DELETE';
  const effect = overwrites ? undefined : namedEffect(source);
  const reads = effect === undefined ? !givesUnknownOrder(source) : effect === 'reads';
  const readOnly = SAFE_METHODS.has(method) && !isTunnel && reads;
  const endsInHarm = (): boolean => [actionId(source), actionOf(path).words.join(' ')].some(soundsDestructive);
  const destroys = effect === undefined ? !readOnly && endsInHarm() : isDestructive(effect);
  return {
    readOnly,
    idempotent: readOnly || (overwrites && !isTunnel),
    destructive: !readOnly && (overwrites || method === 'PATCH' || isTunnel || destroys),
    partialUpdate: method === 'PATCH',
    streaming: [...successContent(operation, definition).keys()].some(isStreamType) ? 'server' : 'none',
    longRunning: startsJob(source, definition),
  };
}
