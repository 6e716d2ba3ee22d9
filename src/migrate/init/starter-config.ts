import { isAbsolute, relative, sep } from 'node:path';
import { isUnexpanded } from '../../mapping/environment.js';
import { looksLikeCredential } from '../../model/secrets.js';
import { isUrl, type ServiceSettings } from '../../model/service-settings.js';
import { indented, quoted, remark, scalar, suggestion, variable, variableName } from './yaml-text.js';

export interface StarterService {
  settings: ServiceSettings;
  isGrpc: boolean;
  prefix: string;
  mappingFile: string;
  auth: string | undefined;
  /** Headers that the definition takes a secret in. */
  secretHeaders: readonly string[];
}

/** A URL whose password and secret query values come from the environment. */
function withoutSecrets(url: string, service: string): string {
  const reference = (name: string): string => `\${${variableName(service, name)}}`;
  return quoted(
    url
      .replace(/(?<=^\w+:\/\/)[^/?#]*(?=@)/, () => reference('url_user'))
      .replace(/(?<=[?&])([^=&#]+)=[^&#]*/g, (pair, name: string) =>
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

function serviceLines(
  { settings, isGrpc, prefix, mappingFile, auth, secretHeaders }: StarterService,
  folder: string,
): string[] {
  const { name, specs, imports, target } = settings;
  const given = Object.entries(settings.headers);
  const headers = [
    ...given.map(([header, value]) => `${quoted(header)}: ${headerValue(header, value, name)}`),
    ...secretHeaders.map((header) => `${quoted(header)}: ${variable(name, header)}`),
  ];
  const isAuthenticated = secretHeaders.length > 0 || given.some(([header]) => looksLikeCredential(header));
  const authLines = ['auth:', `  ${auth ?? `bearer: ${variable(name, 'token')}`}`];
  const noTarget = isGrpc
    ? suggestion('Calls need an address:', ['target: grpc://127.0.0.1:50051'])
    : suggestion("Calls go to the definition's own server. To send them elsewhere:", ['target: http://127.0.0.1:3000']);
  return [
    `${quoted(name)}:`,
    ...indented([
      specs.length > 0
        ? `spec: ${locations(specs, folder, name)}`
        : remark('Without a spec, the server describes itself by reflection.'),
      ...(imports.length > 0 ? [`imports: ${locations(imports, folder, name)}`] : []),
      ...(target === undefined ? noTarget : [`target: ${withoutSecrets(target, name)}`]),
      `mapping: ${scalar(mappingFile)}`,
      ...(prefix === name ? [] : [`prefix: ${scalar(prefix)}`]),
      ...(headers.length > 0 ? ['headers:', ...indented(headers)] : []),
      ...(isAuthenticated ? [] : auth ? authLines : suggestion('If it needs credentials:', authLines)),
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
