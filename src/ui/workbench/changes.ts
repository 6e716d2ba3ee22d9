import { createHmac, randomBytes } from 'node:crypto';
import { displayLocation } from '../../adapters/read-definition.js';
import type { Conduct, InputField, ReportedTool } from '../../commands/report/report-format.js';
import type { ServiceConfig } from '../../config/config.js';
import { MASK, type Secrets } from '../../privacy/secrets.js';
import type { ToolChange } from './messages.js';

/** An edit to `defaults` can touch thousands of tools. All are named, and this many are explained. */
const MAX_EXPLAINED = 50;

/** What a person would notice about a tool, each part by its name and in words. */
export type ToolParts = ReadonlyMap<string, string>;

function* fieldParts(fields: readonly InputField[], label: string): Generator<[string, string]> {
  for (const { path, sent, codec, fields: inner = [] } of fields) {
    if (sent !== undefined) yield [`${label}${path}`, sent];
    if (codec !== undefined) yield [`${label}encode ${path}`, codec];
    yield* fieldParts(inner, label);
  }
}

function* conductParts(conduct: readonly Conduct[], label: string): Generator<[string, string]> {
  for (const { title, text, settings } of conduct) {
    const name = label + title.toLowerCase();
    if (settings.length === 0) yield [name, text];
    for (const [key, value] of settings) yield [`${name}: ${key}`, value];
  }
}

/** Keyed, so that a mark cannot be used to guess at a password. */
const MARK_KEY = randomBytes(16);

/** A few characters that change with some settings, and tell nothing of them. Where the file has them does not count. */
function markOf(settings: unknown): string {
  const text = JSON.stringify(settings, (key, value: unknown) => {
    if (key === 'place' && typeof value === 'string') return undefined;
    return value instanceof Map ? [...value] : value;
  });
  return `#${createHmac('sha256', MARK_KEY).update(text).digest('hex').slice(0, 4)}`;
}

/** What a service's section of the config decides for each of its tools. */
export function partsOfService({ settings, login }: ServiceConfig, secrets: Secrets): ToolParts {
  const { target, authEntries, accounts, credentialNames = [], documents: _documents, ...others } = settings;
  const hasAuth = authEntries.length > 0 || credentialNames.length > 0 || login;
  return new Map([
    ['target', target ? secrets.mask(displayLocation(target)) : "the definition's"],
    ['auth', hasAuth ? `${MASK} ${markOf([authEntries, accounts, login, credentialNames])}` : 'none'],
    ['other settings', markOf([others, target && URL.parse(target)?.search])],
  ]);
}

export function partsOf(tool: ReportedTool, ofService: ToolParts = new Map()): ToolParts {
  const parts = new Map([
    ...ofService,
    ['operation', `${tool.service}: ${tool.operation}`],
    ['description', tool.description],
    ['access', tool.access],
    ...conductParts(tool.conduct, ''),
  ]);
  for (const { name, type, required, paths, keywords, description } of tool.arguments) {
    // An argument goes by its field, so that a new name shows as one change.
    const part = `argument for ${paths.join(', ')}`;
    const facts = [type, required && 'required', keywords && JSON.stringify(keywords)];
    parts.set(part, `${name} (${facts.filter(Boolean).join(', ')})`);
    if (description) parts.set(`${part}: description`, description);
  }
  for (const { step, purpose, operation, input, conduct } of tool.requests) {
    const label = [step && `step ${step}, `, purpose !== 'call' && `${purpose}, `].filter(Boolean).join('');
    if (label) parts.set(`${label}operation`, operation);
    for (const [name, text] of [...fieldParts(input, label), ...conductParts(conduct, label)]) parts.set(name, text);
  }
  return parts.set('tokens', String(tool.tokens));
}

function differences(before: ToolParts, after: ToolParts): ToolChange['parts'] {
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((name) => before.get(name) !== after.get(name))
    .map((name) => ({ name, before: before.get(name), after: after.get(name) }));
}

/** What an edit did, by tool name. A new name for the operation of a tool that is gone is a rename. */
export function changesBetween(
  before: ReadonlyMap<string, ToolParts>,
  after: ReadonlyMap<string, ToolParts>,
): ToolChange[] {
  const gone = new Set([...before.keys()].filter((name) => !after.has(name)));
  const goneByOperation = new Map([...gone].map((name) => [before.get(name)?.get('operation'), name]));
  const changes: ToolChange[] = [];
  for (const [tool, parts] of after) {
    const formerName = before.has(tool) ? tool : goneByOperation.get(parts.get('operation'));
    const former = formerName === undefined ? undefined : before.get(formerName);
    const changed = former ? differences(former, parts) : [];
    const explained = changes.length < MAX_EXPLAINED ? changed : [];
    if (formerName === tool) {
      if (changed.length > 0) changes.push({ tool, kind: 'changed', parts: explained });
    } else if (formerName !== undefined && gone.delete(formerName))
      changes.push({ tool, kind: 'renamed', formerName, parts: explained });
    else changes.push({ tool, kind: 'added', parts: [] });
  }
  return [...changes, ...[...gone].map((tool): ToolChange => ({ tool, kind: 'removed', parts: [] }))];
}
