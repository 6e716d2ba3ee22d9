// The `auth` and `accounts` of an ejected service. No secret is copied into code.

import { resolve } from 'node:path';
import { adapterOf } from '../../adapters/index.js';
import { isSecretParam } from '../../auth/entries.js';
import type { FixedRule } from '../../mapping/rules.js';
import { pathToString } from '../../model/field-path.js';
import { isObject, type Json, type JsonObject } from '../../model/json.js';
import type { ServiceTools } from '../../tools/build-tools.js';
import type { Code } from './code.js';
import { type Entry, list, object, objectIfAny, quote } from './syntax.js';
import { urlCode, type ValueWriter } from './values.js';
import { hasReference, sectionOf } from './written-files.js';

/** What the variable for a secret is named after, by the kind and key that hold it. */
const SECRETS: Readonly<Record<string, string>> = {
  bearer: 'token',
  'basic.password': 'password',
  'apiKey.value': 'api key',
  clientSecret: 'client secret',
  subjectToken: 'subject token',
  secretAccessKey: 'secret access key',
  sessionToken: 'session token',
};

/** Nothing says which of a login's positional fields is the password. None is copied, and none is masked. */
function loginFields(rules: readonly FixedRule[], values: ValueWriter): Code | undefined {
  const fields = rules.map((rule): Entry => {
    const { path, source } = rule;
    const position = path.at(-1);
    const text =
      source.kind === 'literal' && !source.isSecret && !hasReference(values.writtenValue(rule)) && source.value;
    const isUnnamed = typeof position === 'number' && typeof text === 'string';
    return [pathToString(path), isUnnamed ? values.replace(text, `login field ${position}`, 'env') : values.rule(rule)];
  });
  return objectIfAny(fields);
}

function itemCode({ source, login }: ServiceTools, item: JsonObject, values: ValueWriter): Code | undefined {
  const { authKinds = {} } = adapterOf(source.settings) ?? {};
  const fieldCode = (kind: string, key: string, value: Json): Code | undefined => {
    const declared = authKinds[kind];
    const type = declared?.type === 'section' ? declared.keys[key]?.type : declared?.type;
    const isSecret = type === 'secret' || (kind === 'params' && isSecretParam(key));
    const about = SECRETS[`${kind}.${key}`] ?? SECRETS[key] ?? (isSecret ? key : undefined);
    if (key === 'params' && isObject(value)) return sectionCode(key, value);
    if (typeof value === 'string' && about) return values.secret(value, about);
    if (typeof value === 'string' && key.endsWith('Url'))
      return urlCode(values, key.replace(/Url$/, ' url'), value, value);
    // A number that stands for text is taken as it was typed.
    const typed = type === 'text' && typeof value === 'number' && sectionOf(source.settings.options, kind)[key];
    return values.written(typed || value);
  };
  const sectionCode = (kind: string, section: JsonObject): Code =>
    object(Object.entries(section).map(([key, value]) => [key, fieldCode(kind, key, value)]));
  const entries = Object.entries(item).map(([kind, section]): Entry => {
    if (!isObject(section)) return [kind, fieldCode(kind, kind, section)];
    if (kind !== 'login' || !login || !source.login) return [kind, sectionCode(kind, section)];
    const fields = object([
      ['operation', quote(login.operation.id)],
      ['with', loginFields(login.plan.fixed, values)],
      ['set', values.rules(source.login.set)],
      ['expired', values.written(section.expired)],
    ]);
    return [kind, fields];
  });
  return objectIfAny(entries);
}

export function authCode(offer: ServiceTools, written: Json | undefined, values: ValueWriter): Code | undefined {
  if (Array.isArray(written)) return list(written.map((item) => authCode(offer, item, values) ?? '{}'));
  return isObject(written) ? itemCode(offer, written, values) : undefined;
}

/** Accounts hold secrets, so their file stays where it is, and inline ones must move into one. */
export function accountsEntries(written: Json | undefined, file: string | undefined, values: ValueWriter): Entry[] {
  if (written === undefined) return [];
  const isNamed = typeof written === 'string' && hasReference(written);
  return [
    ['accounts', isNamed ? values.text(written) : values.read(values.variableName('accounts'), file && resolve(file))],
    ['account', values.read(values.variableName('account'), '')],
  ];
}
