import type { JSONRPCMessage, Transport } from '@modelcontextprotocol/server';
import type { Surface } from '../calls/surface.js';
import type { Logger } from '../model/logger.js';
import { isJsonObject } from './messages.js';

/** Logs every message of a transport. Call it before `connect`, which keeps an earlier `onmessage`. */
export function traceProtocol(transport: Transport, surface: Surface, log: Logger): void {
  const write = (direction: string, body: JSONRPCMessage): void => {
    if (isJsonObject(body)) log.write('trace', direction, { toolset: surface.toolset, rpc: surface.maskForLog(body) });
  };
  const send = transport.send.bind(transport);
  transport.onmessage = (message) => write('received', message);
  transport.send = (message, options) => {
    write('sent', message);
    return send(message, options);
  };
}
