// What release 0.1.0 made of an operation, so that its lock files still hold. Nothing here may follow later fixes.
import type { Corrections } from '../../model/advice.js';
import type { FieldPath } from '../../model/field-path.js';
import type { OperationNode } from './describe/layout.js';
import { declaredParameters } from './describe/parameters.js';
import { formerNames } from './describe/route.js';
import { asText } from './document/node.js';
import type { HttpOperation } from './http-operation.js';

const SAFE_METHOD = /^(?:GET|HEAD|OPTIONS|TRACE|QUERY|PROPFIND|REPORT|SEARCH)$/;
const TUNNEL = /[/:](?:exec|proxy|attach|port-?forward)(?:[/?#]|$)/i;
const REMOVES = 'delete|remove|destroy|purge|revoke|terminate|cancel|reset';
const CHANGES = `${REMOVES}|create|add|update|set|send|execute|start|stop|restart|reboot|shutdown|enable|disable|logout|signout|subscribe|unsubscribe`;
const NAMES_READING = /(?:(?:^|[\W_])(?:get|list|read|search|find)|Get|List|Read|Search|Find)(?![a-z])/;
const STARTS_WITH_GROUP = /^[A-Z][a-z]+[A-Z][A-Za-z]*_/;

function namedAction(verbs: string, { path, operation }: OperationNode): boolean {
  const verb = `(?:${verbs}|${verbs.replace(/\b\w/g, (letter) => letter.toUpperCase())})`;
  const id = asText(operation.operationId) ?? '';
  const isInId = new RegExp(`^(?:GET_|POST_)?${verb}(?:[A-Z_ ]|$)`).test(id) && !STARTS_WITH_GROUP.test(id);
  const isInPath = new RegExp(`(?:[/:.]|Action=)${verb}(?:[A-Z]\\w*)?(?:\\.\\w+|/)?$`).test(path);
  return isInId || (isInPath && !NAMES_READING.test(id));
}

function formerTraits(source: OperationNode): Corrections['formerTraits'] {
  const { method, path } = source;
  const isTunnel = TUNNEL.test(path);
  const readOnly = SAFE_METHOD.test(method) && !isTunnel && !namedAction(CHANGES, source);
  const overwrites = ['PUT', 'DELETE', 'PATCH'].includes(method);
  return { readOnly, destructive: !readOnly && (overwrites || isTunnel || namedAction(REMOVES, source)) };
}

/** Path variables in a router's own syntax, and the form fields that springfox writes. */
function misreadFields(operation: HttpOperation): FieldPath[] {
  const { source, api } = operation;
  const { parameters, body } = operation.layout();
  const variables = parameters.flatMap(({ variable }) => {
    const isPlain = !variable || (variable.name === variable.written && source.path.includes(`{${variable.name}}`));
    return isPlain ? [] : [variable.name, ...formerNames(variable)];
  });
  const places = declaredParameters(source, api.definition).map(({ node }) => asText(node.in)?.toLowerCase());
  const isMixed = places.includes('body') && places.includes('formdata') && body?.mediaType.startsWith('multipart/');
  return [...variables.map((name) => ['path', name]), ...(isMixed || places.includes('form') ? [['body']] : [])];
}

export function correctionsOf(operation: HttpOperation): Corrections {
  return { formerTraits: formerTraits(operation.source), fields: misreadFields(operation) };
}
