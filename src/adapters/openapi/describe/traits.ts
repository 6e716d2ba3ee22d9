import type { Traits } from '../../../model/operation.js';
import type { Definition } from '../document/definition.js';
import { asNode, asText } from '../document/node.js';
import type { OperationSource } from './layout.js';
import { isStreamType, successContent } from './responses.js';

const SAFE_METHODS = new Set(['GET', 'HEAD', 'OPTIONS', 'TRACE', 'QUERY', 'PROPFIND', 'REPORT', 'SEARCH']);

/** Whatever lies behind these may change anything, whichever method reaches it. */
const TUNNEL = /[/:](?:exec|proxy|attach|port-?forward)(?:[/?#]|$)/i;
const REMOVES = 'delete|remove|destroy|purge|revoke|terminate|cancel|reset';
const CHANGES = `${REMOVES}|create|add|update|set|send|execute|start|stop|restart|reboot|shutdown|enable|disable|logout|signout|subscribe|unsubscribe`;

const NAMES_READING = /(?:(?:^|[\W_])(?:get|list|read|search|find)|Get|List|Read|Search|Find)(?![a-z])/;
/** In `StopPoint_Get`, the first word belongs to a noun. */
const STARTS_WITH_GROUP = /^[A-Z][a-z]+[A-Z][A-Za-z]*_/;

/** Old services name the action in the operation's id or the path's last segment, and use GET or POST for all. */
function namesAction(verbs: string): (source: OperationSource) => boolean {
  const verb = `(?:${verbs}|${verbs.replace(/\b\w/g, (letter) => letter.toUpperCase())})`;
  const inId = new RegExp(`^(?:GET_|POST_)?${verb}(?:[A-Z_ ]|$)`);
  const inPath = new RegExp(`(?:[/:.]|Action=)${verb}(?:[A-Z]\\w*)?(?:\\.\\w+|/)?$`);
  return ({ path, operation }) => {
    const id = asText(operation.operationId) ?? '';
    return (inId.test(id) && !STARTS_WITH_GROUP.test(id)) || (inPath.test(path) && !NAMES_READING.test(id));
  };
}
const changes = namesAction(CHANGES);
const removes = namesAction(REMOVES);

export function traitsOf(source: OperationSource, definition: Definition): Traits {
  const { method, path, operation } = source;
  const isTunnel = TUNNEL.test(path);
  const readOnly = SAFE_METHODS.has(method) && !isTunnel && !changes(source);
  const overwrites = method === 'PUT' || method === 'DELETE';
  return {
    readOnly,
    idempotent: readOnly || (overwrites && !isTunnel),
    destructive: !readOnly && (overwrites || method === 'PATCH' || isTunnel || removes(source)),
    partialUpdate: method === 'PATCH',
    streaming: [...successContent(operation, definition).keys()].some(isStreamType) ? 'server' : 'none',
    longRunning: '202' in asNode(operation.responses),
  };
}
