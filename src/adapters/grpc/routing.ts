import type { DescMessage, DescMethod } from '@bufbuild/protobuf';
import { isObject, type WireObject, type WireValue } from '../../model/json.js';
import { escapeRegExp } from '../../model/patterns.js';
import { listOf, objectOf, optionOf, pathFieldsOf } from './options.js';
import { fieldNamed, valueOfField } from './registry.js';

// AIP-4222: Google's front ends, and gateways like them, route a call by this header and never read its message.
const ROUTING_HEADER = 'x-goog-request-params';

interface RoutingRule {
  field: readonly string[];
  key: string;
  /** Its first group is the part of the field's value that is sent. */
  pattern: RegExp;
}

const WHOLE = /^(.+)$/s;

const rulesByMethod = new WeakMap<DescMethod, RoutingRule[]>();

/** In a path template, `*` is one segment and `**` is any number of them, none included. */
function patternOf(template: string): string {
  const wildcards: Record<string, string> = { '/**': '(?:[:/].*)?', '**': '.*', '*': '[^/]+' };
  return template.replace(/\/?\*\*|\*|\/|[^/*]+/g, (token) => wildcards[token] ?? escapeRegExp(token));
}

function explicitRule(field: string, template: string): RoutingRule {
  const [, before = '', key, inside = '*', after = ''] = /^(.*)\{([^=}]+)(?:=([^}]*))?\}(.*?)\/?$/.exec(template) ?? [];
  const pattern = key ? new RegExp(`^${patternOf(before)}(${patternOf(inside)})${patternOf(after)}$`, 's') : WHOLE;
  return { field: field.split('.'), key: key ?? field, pattern };
}

/** A `google.api.routing` option, even an empty one, replaces the fields of the HTTP paths. */
function rulesOf(method: DescMethod): RoutingRule[] {
  if (method.methodKind !== 'unary' && method.methodKind !== 'server_streaming') return [];
  const routing = optionOf(method, 'google.api.routing');
  if (routing === undefined) {
    return pathFieldsOf(method)
      .flat()
      .map((key) => ({ field: key.split('.'), key, pattern: WHOLE }));
  }
  return listOf(objectOf(routing).routing_parameters)
    .map(objectOf)
    .map(({ field, path_template = '' }) => explicitRule(String(field), String(path_template)));
}

function textAt(
  type: DescMessage | undefined,
  value: WireValue | undefined,
  [name, ...rest]: readonly string[],
): string {
  if (name === undefined) return value === undefined || typeof value === 'object' ? '' : String(value);
  const field = type && fieldNamed(type, name);
  return field && isObject(value) ? textAt(field.message, valueOfField(value, field), rest) : '';
}

function headerOf(values: ReadonlyMap<string, string>): WireObject | undefined {
  const pairs = [...values].map((pair) => pair.map(encodeURIComponent).join('='));
  return pairs.length > 0 ? { [ROUTING_HEADER]: pairs.join('&') } : undefined;
}

/** The routing metadata of a valid request, if it has any. Of two rules for one key, the last that matches wins. */
export function routingHeader(method: DescMethod, request: WireValue): WireObject | undefined {
  const rules = rulesByMethod.get(method) ?? rulesOf(method);
  rulesByMethod.set(method, rules);
  const values = new Map<string, string>();
  for (const { field, key, pattern } of rules) {
    const value = pattern.exec(textAt(method.input, request, field))?.[1];
    if (value) values.set(key, value);
  }
  return headerOf(values);
}

/** For a call about a job, whose HTTP path is built from the job's name. */
export const routingByName = (name: string): WireObject | undefined => headerOf(new Map([['name', name]]));
