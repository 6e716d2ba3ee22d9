import { isAbsolute, relative, sep } from 'node:path';
import { isUnexpanded } from '../../mapping/placeholders.js';
import type { Adapter, KeyFormats } from '../../model/adapter.js';
import type { AuthHint, HintedVariable, StarterHints } from '../../model/advice.js';
import { isUrl, type ServiceSettings } from '../../model/service-settings.js';
import { looksLikeCredential } from '../../privacy/secrets.js';
import { groupBy } from '../survey.js';
import { oneLine, someOf } from '../wording.js';
import { indented, list, quoted, remark, scalar, suggestion, variable, variableName } from './yaml-text.js';

export interface StarterService {
  settings: ServiceSettings;
  adapter: Adapter | undefined;
  hints: StarterHints;
  prefix: string;
  mappingFile: string;
  /** The definition's own, or else the service's name. */
  title: string;
  /** The tags of its tools, one entry for each use. */
  tags: readonly string[];
  /** Calls are known to need it, whatever headers they have. */
  knownAuth: AuthHint | undefined;
  /** Headers that the definition takes a secret in. */
  secretHeaders: readonly string[];
  /** The mapping sends a credential in a field. */
  hasFixedSecret: boolean;
}

/** A URL whose password and secret query values come from the environment. */
function withoutSecrets(url: string, service: string): string {
  const reference = (name: string): string => `\${${variableName(service, name)}}`;
  // A registry's address has no fragment, so a # in it may be part of a password.
  const hash = isUrl(url) ? '#' : '';
  return quoted(
    url
      .replace(new RegExp(`(?<=^\\w+://)[^/?${hash}]*(?=@)`), () => reference('url_user'))
      .replace(new RegExp(`(?<=[?&])([^=&#]+)=[^&${hash}]*`, 'g'), (pair, name: string) =>
        looksLikeCredential(name) || /^sig$/i.test(name) ? `${name}=${reference(name)}` : pair,
      ),
  );
}

/** A `${NAME}` that the user typed is meant as one. A scheme such as `Bearer` is no secret. */
function headerValue(header: string, value: string, service: string): string {
  if (!looksLikeCredential(header) || isUnexpanded(value)) return quoted(value);
  const [scheme = ''] = /^(bearer|basic|token) /i.exec(value) ?? [];
  return quoted(`${scheme}\${${variableName(service, header)}}`);
}

function locations(all: readonly string[], folder: string, service: string): string {
  const written = all.map((location) => {
    if (isUrl(location)) return withoutSecrets(location, service);
    const path = relative(folder, location) || '.';
    // A path that was given whole, and lies elsewhere, would break as soon as the project moved.
    return scalar(isAbsolute(location) && path.startsWith('..') ? location : path.split(sep).join('/'));
  });
  return written.length === 1 ? written.join() : `[${written.join(', ')}]`;
}

function authLine({ kind, value }: AuthHint, service: string): string {
  const text = (field: string | boolean | HintedVariable): string => {
    if (typeof field === 'object') return variable(service, field.variable);
    return typeof field === 'string' ? scalar(field) : String(field);
  };
  if (!('fields' in value)) return `${kind}: ${text(value)}`;
  const fields = Object.entries(value.fields).map(([key, field]) => `${key}: ${text(field)}`);
  return `${kind}: { ${fields.join(', ')} }`;
}

/** The keys that the adapter's flags gave. */
function declaredLines(keys: KeyFormats, { name, options }: ServiceSettings, folder: string): string[] {
  return Object.entries(keys).flatMap(([key, { type }]) => {
    const given = [options[key] ?? []].flat().map(String);
    return given.length === 0 ? [] : `${key}: ${type === 'paths' ? locations(given, folder, name) : list(given)}`;
  });
}

function serviceLines(
  { settings, adapter, hints, prefix, mappingFile, knownAuth, secretHeaders, hasFixedSecret }: StarterService,
  folder: string,
): string[] {
  const { name, specs, specSource, target, protocol, proxy } = settings;
  const given = Object.entries(settings.headers);
  const headers = [
    ...given.map(([header, value]) => `${quoted(header)}: ${headerValue(header, value, name)}`),
    ...secretHeaders.map((header) => `${quoted(header)}: ${variable(name, header)}`),
  ];
  const isAuthenticated =
    hasFixedSecret || secretHeaders.length > 0 || given.some(([header]) => looksLikeCredential(header));
  const auth = knownAuth ?? hints.auth;
  const all = [auth ?? { kind: 'bearer', value: { variable: 'token' } }, ...((!knownAuth && hints.moreAuth) || [])];
  const items = all.flatMap((hint) => [
    ...(hint.note ? [remark(hint.note)] : []),
    `${all.length > 1 ? '- ' : ''}${authLine(hint, name)}`,
  ]);
  const authLines = ['auth:', ...indented(items)];
  const noTarget = suggestion(
    hints.hasAddress ? "Calls go to the definition's own server. To send them elsewhere:" : 'Calls need an address:',
    [`target: ${adapter?.exampleTarget ?? '""'}`],
  );
  return [
    `${quoted(name)}:`,
    ...indented([
      ...(protocol === undefined ? [] : [`protocol: ${protocol}`]),
      specs.length > 0
        ? `spec: ${locations(specs, folder, name)}`
        : remark('Without a spec, the server describes itself.'),
      ...(specSource === undefined
        ? []
        : [
            remark('That file is a copy. To fetch it again: rpc2mcp init --renew'),
            `specSource: ${withoutSecrets(specSource, name)}`,
          ]),
      ...declaredLines(adapter?.keys ?? {}, settings, folder),
      ...(target === undefined ? noTarget : [`target: ${withoutSecrets(target, name)}`]),
      ...(proxy === undefined ? [] : [`proxy: ${proxy && withoutSecrets(proxy, name)}`]),
      `mapping: ${scalar(mappingFile)}`,
      ...(prefix === name ? [] : [`prefix: ${scalar(prefix)}`]),
      ...(headers.length > 0 ? ['headers:', ...indented(headers)] : []),
      ...(isAuthenticated && !knownAuth ? [] : auth ? authLines : suggestion('If it needs credentials:', authLines)),
    ]),
  ];
}

const MAX_TOPICS = 10;
/** Few enough characters that the draft stays under 2 KB in any script. */
const MAX_DRAFT_LENGTH = 600;

function scopeOf({ title, tags, prefix }: StarterService): string {
  const commonFirst = [...groupBy(tags, (tag) => tag)].sort(([, a], [, b]) => b.length - a.length);
  const topics = commonFirst.map(([tag]) => tag);
  const subject = prefix ? `Tools that start with ${prefix}_` : 'These tools';
  return `${subject} call ${title}${topics.length > 1 ? `, and cover ${someOf(topics, MAX_TOPICS)}` : ''}.`;
}

function introductionLines(services: readonly StarterService[]): string[] {
  const draft = (text: string, length: number): string => scalar([...oneLine(text)].slice(0, length).join(''));
  return [
    'server:',
    ...indented([
      `title: ${draft(
        someOf(
          services.map(({ title }) => title),
          3,
        ),
        100,
      )}`,
      remark('A model reads this before it picks a tool. Add what the tools are for, and which to start with.'),
      `instructions: ${draft(services.map(scopeOf).join(' '), MAX_DRAFT_LENGTH)}`,
    ]),
  ];
}

export function starterConfig(services: readonly StarterService[], folder: string, schemaPath: string): string {
  const lines = [
    `# yaml-language-server: $schema=${schemaPath}`,
    remark('Paths are relative to this file. Secrets come from the environment, and only calls need them.'),
    'version: 1',
    '',
    'services:',
    ...services.flatMap((service) => [...indented(serviceLines(service, folder)), '']),
    ...introductionLines(services),
    '',
    ...suggestion('A toolset is a part of the tools, served at /mcp/NAME or with --toolset:', [
      'toolsets:',
      '  browse: { readOnly: true }',
    ]),
  ];
  return `${lines.join('\n')}\n`;
}

/** The environment variables that a config needs for calls. */
export function variablesIn(config: string): string[] {
  return [
    ...new Set([...config.replace(/^\s*#.*$/gm, '').matchAll(/(?<!\$)\$\{(\w+)\}/g)].map(([, name = '']) => name)),
  ];
}
