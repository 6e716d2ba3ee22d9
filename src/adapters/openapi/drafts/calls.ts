// Reads what each sample asks for: its body, and the action that tells it from other calls to the same address.
import { SetupError } from '../../../model/errors.js';
import { isObject, nestsDeeperThan, tryParseWire, type WireObject, type WireValue } from '../../../model/json.js';
import { effectOf } from '../../../model/verbs.js';
import { namesCredential, variableIn } from './private-values.js';
import { headerOf, type Part, type SampleRequest } from './sample.js';

export const FORM = 'application/x-www-form-urlencoded';
export const MULTIPART = 'multipart/form-data';
const MAX_DEPTH = 100;
/** Prose or markup before any `=`, or base64. */
const NO_FORM = /^[^=]*[ <>"]|^(?=.*\d)[A-Za-z\d+/]{16,}={0,2}$/;
const ACTION = /^(?:action|act|op|operation|cmd|command|do|method|func|function)$/i;
const SCRIPT = /\.(?:php|do|action|aspx?|ashx|cgi|jsp)$|^\/(?:api|rest|rpc)?\/?$/i;

export type SampleContent =
  | { kind: 'json'; type: string; value: WireValue }
  | { kind: 'fields'; type: string; parts: Part[] }
  | { kind: 'text' | 'bytes'; type: string };

export interface SampleCall {
  sample: SampleRequest;
  /** Of a JSON-RPC call, only the parameters, by name. */
  content: SampleContent | undefined;
  action?: { in: 'query' | 'body' | 'rpc'; field: string; name: string } | undefined;
  rpc?: { isOld: boolean; isPositional: boolean; beside: string[] } | undefined;
  replies: WireValue[];
}

/** Browsers copy a multipart body whole, with its boundaries. */
function partsIn(text: string): Part[] {
  const heads = text.matchAll(
    /^content-disposition: form-data; name="([^"]*)"(; filename)?.*(?:\r?\ncontent-type: *(.*))?/gim,
  );
  return [...heads].map(([, name = '', file, type]) => ({ name, value: '', isFile: file !== undefined, type }));
}

function contentOf(sample: SampleRequest): SampleContent | undefined {
  const { body, place } = sample;
  const declared = /^[\w.+-]+\/[\w.+-]+/.exec(headerOf(sample, 'content-type') ?? '')?.[0].toLowerCase();
  const parts = declared === MULTIPART && body?.text ? partsIn(body.text) : sample.parts;
  if (parts.length > 0) return { kind: 'fields', type: MULTIPART, parts };
  if (!body || body.text === '') return undefined;
  const { text, isUpload } = body;
  // Docs often leave out the header, and curl then labels JSON as a form.
  const meansJson = /^\s*[{[]/.test(text ?? '') && (declared ?? FORM) === FORM;
  const type = meansJson ? 'application/json' : (declared ?? (isUpload || !text ? 'application/octet-stream' : FORM));
  const isJson = /[/+]json(?:-rpc)?$/.test(type);
  if (text === undefined)
    return isJson ? { kind: 'json', type, value: {} } : { kind: type.startsWith('text/') ? 'text' : 'bytes', type };
  // Scripts send any text under a form's label, and it must not become the name of a field.
  if (type === FORM && NO_FORM.test(text)) return { kind: 'text', type: 'text/plain' };
  if (type === FORM) {
    const fields = [...new URLSearchParams(text)].map(([name, value]) => ({ name, value, isFile: false }));
    return { kind: 'fields', type, parts: fields };
  }
  const value = tryParseWire(text);
  if (value !== undefined && !nestsDeeperThan(value, MAX_DEPTH) && (isJson || isRpc(value)))
    return { kind: 'json', type: /[/+]json$/.test(type) ? type : 'application/json', value };
  if (!isJson) return { kind: 'text', type };
  // One bad request among hundreds that were exported must not stop the others.
  if (sample.isExported) return { kind: 'json', type, value: {} };
  throw new SetupError(`the body is not JSON of at most ${MAX_DEPTH} levels`, {
    place,
    remedy: 'Check its quotes and commas, and put a value in the place of each variable or "...".',
  });
}

const isName = (value: unknown): value is string =>
  typeof value === 'string' && /^[A-Za-z_][\w./:-]{0,99}$/.test(value);

function isRpc(value: WireValue): value is WireObject & { method: string } {
  return isObject(value) && isName(value.method) && ('jsonrpc' in value || ('params' in value && 'id' in value));
}

/** A list has no names, so they are made up. aria2 takes `token:SECRET` first. */
function byName(params: readonly WireValue[]): WireObject {
  const [first] = params;
  const hasSecret =
    typeof first === 'string' && (first.startsWith('token:') || namesCredential(variableIn(first)?.name ?? ''));
  const nameAt = (at: number): string => (hasSecret && at === 0 ? 'secret' : `arg${hasSecret ? at : at + 1}`);
  return Object.fromEntries(params.map((value, at) => [nameAt(at), value]));
}

function rpcCall(
  sample: SampleRequest,
  { jsonrpc, id, method, params, ...beside }: WireObject & { method: string },
): SampleCall {
  const value = { ...(Array.isArray(params) ? byName(params) : isObject(params) && params), ...beside };
  const answers = (sample.replies ?? []).flatMap((reply) =>
    Array.isArray(reply) ? reply.filter((each) => isObject(each) && each.id === id) : reply,
  );
  return {
    sample,
    content: Object.keys(value).length > 0 ? { kind: 'json', type: 'application/json', value } : undefined,
    action: { in: 'rpc', field: 'method', name: method },
    rpc: { isOld: jsonrpc !== '2.0', isPositional: !isObject(params), beside: Object.keys(beside) },
    replies: answers.flatMap((reply) => (isObject(reply) && reply.result !== undefined ? [reply.result] : [])),
  };
}

function actionOf({ query, path }: SampleRequest, content: SampleContent | undefined): SampleCall['action'] {
  const fields = content?.kind === 'fields' ? content.parts : [];
  const candidates = [
    ...[...query].map(([field, name]) => ({ in: 'query' as const, field, name })),
    ...fields.map(({ name, value }) => ({ in: 'body' as const, field: name, name: value })),
  ];
  // `method=card` on /payments is a filter.
  const isFilter = (field: string, name: string): boolean =>
    /^(?:method|function|op)$/i.test(field) && !effectOf(name) && !name.includes('.') && !SCRIPT.test(path);
  return candidates.find(({ field, name }) => ACTION.test(field) && isName(name) && !isFilter(field, name));
}

/** A JSON-RPC batch is several calls. */
export function callsOf(sample: SampleRequest): SampleCall[] {
  const content = contentOf(sample);
  const messages = content?.kind === 'json' ? [content.value].flat() : [];
  if (messages.length > 0 && messages.every(isRpc)) return messages.map((message) => rpcCall(sample, message));
  return [{ sample, content, action: actionOf(sample, content), replies: sample.replies ?? [] }];
}
