import type { IncomingHttpHeaders } from 'node:http';
import type { AuthInfo } from '@modelcontextprotocol/server';
import type { JsonObject } from '../model/json.js';

/** Who sent an HTTP request, and with which headers. The SDK carries it to the handlers as their `authInfo`. */
export class Inbound implements AuthInfo {
  readonly token = '';
  readonly clientId = '';
  readonly scopes: string[] = [];
  readonly headers: Readonly<Record<string, string>>;

  constructor(
    readonly caller: JsonObject | undefined,
    headers: IncomingHttpHeaders,
  ) {
    this.headers = Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, String(value)]));
  }
}
