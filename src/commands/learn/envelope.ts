import { asText, getOwn, isObject, type Json, type JsonObject } from '../../model/json.js';
import { selectFor } from '../../results/cut.js';
import type { ConvertedTool } from '../../tools/converted-tool.js';
import { groupBy } from '../survey.js';
import { inputsOfNothing } from './inputs.js';
import type { Prober, Sighting } from './prober.js';
import { isEmpty, isFieldName, isRecord, named, tellsOfPages } from './reply-parts.js';

/** The likeliest first, since `result` beside `data` is a status. */
const PAYLOADS = [/^data$/, /^(?:results?|payload|content|model|module|response|body|value|d)$/];
const FLAG = /^(?:(?:is_)?success(?:ful)?|succeeded|ok)$/;
const CODE =
  /^(?:(?:err(?:or)?|ret(?:urn)?|res(?:ult|p|ponse)?|status|biz)_?)?code$|^(?:err_?no|ret|rc|status|stat|result)$/;
const MESSAGE =
  /^(?:(?:err(?:or)?|ret(?:urn)?|res(?:ult|p|ponse)?|status)_?)?(?:msg|message|desc|info)$|^(?:errors?|reason|detail)$/;
const BOOKKEEPING =
  /^(?:(?:request|req|trace|correlation|log)_?id|(?:server_)?time(?:stamp)?|ts|took|elapsed|(?:api_)?version|warnings?|meta)$/;
const MAX_FAILURE_PROBES = 3;

/** The keys of `result` that open an envelope. */
export type Opening = Partial<Record<'ok' | 'error' | 'select', string>>;

const keyNamed = (body: JsonObject, pattern: RegExp): string | undefined =>
  Object.keys(body).find((key) => named(pattern, key));
const isAboutTheCall = (key: string): boolean =>
  [FLAG, CODE, MESSAGE, BOOKKEEPING].some((pattern) => named(pattern, key));
/** A `status` such as RUNNING is about a job or a record, and not about the call. */
const isStateOfThing = (key: string, value: Json | undefined): boolean =>
  /^(?:status|stat|state|result)$/i.test(key) && !/^(?:ok|success|true|0+|1|200)$/i.test(asText(value ?? null));
const isFalse = (value: Json | undefined): boolean => value === false || value === 'false';

/** The reply as an object that may be an envelope. */
const outerOf = ({ body }: Sighting): JsonObject | undefined => (isObject(body) && !isRecord(body) ? body : undefined);

function payloadKeyOf(body: JsonObject): string | undefined {
  const usual = PAYLOADS.map((pattern) => keyNamed(body, pattern)).find((key) => key !== undefined);
  const others = Object.keys(body).filter((key) => !isAboutTheCall(key) && !tellsOfPages(key, null));
  const [only = ''] = others;
  const hasStatus = keyNamed(body, FLAG) ?? keyNamed(body, CODE);
  if (usual !== undefined && (typeof body[usual] === 'object' || others.every((key) => key === usual))) return usual;
  return hasStatus && others.length === 1 && isFieldName(only) && typeof body[only] === 'object' ? only : usual;
}

function hasPayload(body: JsonObject): boolean {
  const key = payloadKeyOf(body);
  return key !== undefined && !isEmpty(body[key]);
}

/** Whether a reply is no sample of what its operation gives: by its status, its flag, or a message in place of data. */
export function looksFailed(seen: Sighting): boolean {
  const body = outerOf(seen);
  if (!seen.reply.ok || !body) return !seen.reply.ok;
  const flag = keyNamed(body, FLAG);
  if (flag !== undefined) return isFalse(body[flag]);
  const message = keyNamed(body, MESSAGE);
  const isBare = Object.entries(body).every(([key, value]) => isAboutTheCall(key) || value === null);
  return isBare && !hasPayload(body) && message !== undefined && !isEmpty(body[message]);
}

const operationsIn = (sightings: readonly Sighting[]): number =>
  new Set(sightings.map(({ tool }) => tool.operation)).size;

type Enveloped = Sighting & { outer: JsonObject; payload: string | undefined };

function enveloped(sightings: readonly Sighting[]): Enveloped[] {
  return sightings.flatMap((seen) => {
    const outer = outerOf(seen);
    return outer ? { ...seen, outer, payload: payloadKeyOf(outer) } : [];
  });
}

/** The replies of which nothing but the envelope would be lost by selecting `key`. */
function losingNothing(
  key: string,
  members: readonly Enveloped[],
  isPaged: (tool: ConvertedTool) => boolean,
): Enveloped[] {
  const fieldsOf = (value: Json | undefined): string =>
    isObject(value) ? Object.keys(value).sort().join() : String(Array.isArray(value));
  // Beside payloads of one kind, a shared key may be a field of that kind. Beside several kinds, it is the envelope's.
  const isShared = (other: string): boolean => {
    const having = members.filter(({ outer }) => Object.hasOwn(outer, other));
    return having.length * 2 > members.length && new Set(having.map(({ outer }) => fieldsOf(outer[key]))).size > 1;
  };
  return members.filter(({ outer, tool }) =>
    Object.entries(outer).every(([other, value]) => {
      const payload = outer[key];
      if (other === key || (isObject(payload) && JSON.stringify(getOwn(payload, other)) === JSON.stringify(value)))
        return true;
      if (tellsOfPages(other, value)) return isPaged(tool);
      if (isStateOfThing(other, value)) return false;
      return isAboutTheCall(other) || (isShared(other) && (typeof value !== 'object' || isEmpty(value)));
    }),
  );
}

/** The replies whose payload has the same key in several operations, and can be selected without loss. */
function selectable(good: readonly Enveloped[], isPaged: (tool: ConvertedTool) => boolean): Enveloped[] {
  const holding = good.filter(({ payload }) => payload !== undefined);
  return [...groupBy(holding, ({ payload }) => payload ?? '')].flatMap(([key, members]) => {
    // A key of any other name is the envelope's only if most replies have it, whatever they hold.
    const isPayload = PAYLOADS.some((pattern) => named(pattern, key)) || members.length * 2 > holding.length;
    const isStructured = members.some(({ outer }) => typeof outer[key] === 'object');
    // A page has the envelope too, although it keeps it for as long as its cursor is not followed.
    const isShared = operationsIn(losingNothing(key, members, () => true)) > 1;
    return isPayload && isStructured && isShared ? losingNothing(key, members, isPaged) : [];
  });
}

/** A way to say that a call went well, which several operations share. */
interface Verdict {
  members: Enveloped[];
  ok: string;
  /** Whether a reply says otherwise, in the same envelope. */
  isBrokenBy(outer: JsonObject): boolean;
}

/** The one value of a reply that may be written down. It must look like a constant, and never like data or a message. */
function literalOf(value: Json | undefined): string | undefined {
  if (typeof value === 'boolean' || (typeof value === 'number' && Math.abs(value) < 1e7)) return `\`${value}\``;
  return typeof value === 'string' && /^[\w.-]{1,16}$/.test(value) ? `'${value}'` : undefined;
}

function verdictsOf(good: readonly Enveloped[]): Verdict[] {
  const says = (pattern: RegExp, { outer, payload }: Enveloped): string[] =>
    Object.keys(outer).filter((key) => key !== payload && named(pattern, key) && !isStateOfThing(key, outer[key]));
  const claims = [FLAG, CODE].flatMap((pattern) =>
    good.flatMap((seen) =>
      (pattern === FLAG || seen.payload !== undefined ? says(pattern, seen) : []).flatMap((key) => {
        const literal = literalOf(seen.outer[key]);
        const ok = literal === '`true`' ? selectFor([key]) : `${selectFor([key])} == ${literal}`;
        return literal ? { seen, key, ok } : [];
      }),
    ),
  );
  const byConstant = [...groupBy(claims, ({ ok }) => ok)].flatMap(([ok, group]): Verdict[] => {
    const [{ key }] = group;
    const members = group.map(({ seen }) => seen);
    // Where other successes have another code, that code is no failure.
    const successes = good.filter(({ outer }) => hasPayload(outer) || members.some((each) => each.outer === outer));
    const isBrokenBy = (outer: JsonObject): boolean =>
      Object.hasOwn(outer, key) && !successes.some((each) => each.outer[key] === outer[key]);
    return [{ members, ok, isBrokenBy }];
  });
  const byError = ['error', 'errors'].map(
    (key): Verdict => ({
      members: good.filter(({ outer, payload }) => payload !== undefined && isEmpty(outer[key])),
      ok: `!${key}`,
      isBrokenBy: (outer) => !isEmpty(outer[key]),
    }),
  );
  return [...byConstant, ...byError].filter(({ members }) => operationsIn(members) > 1);
}

function errorOf(failure: JsonObject): string | undefined {
  const telling = (pattern: RegExp): string[] =>
    Object.keys(failure).filter((key) => named(pattern, key) && !isEmpty(failure[key]));
  const keys = [...telling(CODE), ...telling(MESSAGE)];
  // What a failure says under another name must not be lost.
  const saysMore = Object.entries(failure).some(([key, value]) => !isAboutTheCall(key) && !isEmpty(value));
  if (telling(MESSAGE).length === 0 || saysMore) return undefined;
  return `{${keys.map((key) => `${selectFor([key])}: ${selectFor([key])}`).join(', ')}}`;
}

/** Asks a few tools for a thing that does not exist, to see how an envelope tells of a failure. */
export async function provokeFailures(
  sightings: readonly Sighting[],
  uncalled: readonly ConvertedTool[],
  prober: Prober,
): Promise<Sighting[]> {
  const verdicts = verdictsOf(enveloped(sightings.filter((seen) => !looksFailed(seen))));
  const members = new Set(verdicts.flatMap((verdict) => verdict.members));
  const trials = [...members, ...(members.size > 0 ? uncalled : []).map((tool) => ({ tool, inputs: undefined }))]
    .map(({ tool, inputs }) => ({ tool, forms: inputsOfNothing(tool, inputs) }))
    .filter(({ forms }) => forms.length > 0);
  const failures: Sighting[] = [];
  for (const { tool, forms } of trials.slice(0, MAX_FAILURE_PROBES)) {
    const before = prober.sent;
    for (const inputs of forms) {
      const seen = await prober.read(tool, inputs);
      if (seen) failures.push(seen);
      if (seen || prober.sent > before) break;
    }
  }
  return failures;
}

export interface FoundEnvelope {
  opening: Opening;
  /** The tool whose failure was seen in the envelope. */
  failedIn?: string | undefined;
}

/** How to open each tool's envelope, as far as that was seen. `provoked` are the replies for things that do not exist. */
export function findEnvelopes(
  sightings: readonly Sighting[],
  provoked: readonly Sighting[],
  isPaged: (tool: ConvertedTool) => boolean,
): Map<ConvertedTool, FoundEnvelope> {
  const found = new Map<ConvertedTool, FoundEnvelope>();
  const good = enveloped(sightings.filter((seen) => !looksFailed(seen)));
  const failed = enveloped([...provoked, ...sightings.filter(looksFailed)]);
  for (const { members, ok, isBrokenBy } of verdictsOf(good)) {
    // An error under a failing status is an error already, and says nothing of how the envelope would tell of one.
    const isInEnvelope = ({ reply }: Enveloped): boolean => reply.ok || !ok.startsWith('!');
    const failure = failed.find((seen) => isInEnvelope(seen) && isBrokenBy(seen.outer));
    if (!failure) continue;
    const error = errorOf(failure.outer);
    for (const { tool } of members.filter((each) => !found.has(each.tool)))
      found.set(tool, { opening: { ok, ...(error && { error }) }, failedIn: failure.tool.name });
  }
  for (const { tool, payload = '' } of selectable(good, isPaged)) {
    const known = found.get(tool);
    found.set(tool, { ...known, opening: { ...known?.opening, select: selectFor([payload]) } });
  }
  return found;
}
