// An operation with `x-json-rpc` describes only its parameters and its result. This adds and removes what is around them.
import { getOwn, isObject, type WireObject, type WireValue } from '../../../model/json.js';
import type { Reply } from '../../../model/reply.js';
import { asText, asTexts, type Node } from '../document/node.js';

export const JSON_RPC = 'x-json-rpc';

export interface RpcMethod {
  method: string;
  /** Version 1.0 has no `jsonrpc` member. */
  version: string;
  /** The body's fields in order, where `params` is a list. */
  positional: readonly string[] | undefined;
  /** The body's fields that stand beside `params`, as Zabbix's `auth` does. */
  beside: readonly string[];
}

export function rpcMethodOf(operation: Node): RpcMethod | undefined {
  const written = operation[JSON_RPC];
  if (!isObject(written) || typeof written.method !== 'string') return undefined;
  return {
    method: written.method,
    version: Number.parseFloat(asText(written.version) ?? '') < 2 ? '1.0' : '2.0',
    positional: Array.isArray(written.positional) ? asTexts(written.positional) : undefined,
    beside: asTexts(written.beside),
  };
}

/** Absent values at the end are left out. One before a given value is `null`, so that the others keep their places. */
function inOrder(fields: WireObject, names: readonly string[]): WireValue[] {
  const values = names.map((name) => getOwn(fields, name));
  return values.slice(0, values.findLastIndex((value) => value !== undefined) + 1).map((value) => value ?? null);
}

export function wrapCall({ method, version, positional, beside }: RpcMethod, body: WireValue = {}): WireObject {
  // Each HTTP request carries one call, so its id need not tell it from another.
  const call = { ...(version === '2.0' && { jsonrpc: version }), id: 1, method };
  if (!isObject(body)) return { ...call, params: body };
  const fields = (areBeside: boolean): WireObject =>
    Object.fromEntries(Object.entries(body).filter(([name]) => beside.includes(name) === areBeside));
  return { ...fields(true), ...call, params: positional ? inOrder(body, positional) : fields(false) };
}

/** The reply with its `result` as the body, or as a failure with its `error`. */
export function unwrapReply(reply: Reply): Reply {
  const { body } = reply;
  const { result, error = null } = body.kind === 'json' && isObject(body.value) ? body.value : {};
  if (error !== null) {
    const status = reply.ok ? 'JSON-RPC error' : reply.status;
    return { ...reply, ok: false, status, body: { kind: 'json', value: error } };
  }
  if (!reply.ok || body.kind === 'empty') return reply;
  if (result !== undefined) return { ...reply, body: { kind: 'json', value: result } };
  return { ...reply, ok: false, inDoubt: true, status: `${reply.status}, without a JSON-RPC result` };
}
