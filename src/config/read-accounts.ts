import * as z from 'zod';
import { accountFieldOf } from '../auth/accounts.js';
import { formatVersion } from '../mapping/format-values.js';
import { isUnexpanded } from '../mapping/placeholders.js';
import { RuleReader } from '../mapping/rule-reader.js';
import { YamlFile } from '../mapping/yaml-file.js';
import type { CallValue } from '../model/credential.js';
import { isObject, type Json, type JsonObject, mapValues } from '../model/json.js';
import { looksLikeCredential, type Secrets } from '../privacy/secrets.js';
import { accountFormat } from './auth-format.js';
import type { ReadContext } from './config.js';

const accountsFile = z
  .object({ $schema: z.string().optional(), version: formatVersion.optional() })
  .catchall(accountFormat);

/** A password such as `012345` is text that YAML took for a number. */
function asTyped(reader: RuleReader, account: JsonObject): JsonObject {
  return mapValues(account, (value, name) => reader.at(name).asTyped(value, (typed) => /\d/.test(typed)));
}

function noteNamedSecrets(value: Json, name: string, secrets: Secrets): void {
  if (isObject(value)) for (const [key, inner] of Object.entries(value)) noteNamedSecrets(inner, key, secrets);
  else if (Array.isArray(value)) for (const item of value) noteNamedSecrets(item, name, secrets);
  else if (typeof value === 'string' && looksLikeCredential(name)) secrets.addCredential(value);
}

/** Masks every account's secrets for all callers: those that their name gives away, and those that `values` read. */
export function noteAccountSecrets(
  accounts: Iterable<JsonObject>,
  values: readonly CallValue[],
  secrets: Secrets,
): void {
  const secretFields = values.filter((value) => value.isSecret && accountFieldOf(value) !== undefined);
  for (const account of accounts) {
    noteNamedSecrets(account, '', secrets);
    for (const field of secretFields) {
      const secret = field.evaluate({ account });
      if (typeof secret === 'string' || typeof secret === 'number') secrets.addCredential(String(secret));
    }
  }
}

/** `written` is the accounts themselves, or their file. */
export async function readAccounts(
  reader: RuleReader,
  written: string | Readonly<Record<string, JsonObject>>,
  context: ReadContext,
): Promise<Map<string, JsonObject>> {
  if (typeof written !== 'string')
    return new Map(Object.entries(written).map(([key, account]) => [key, asTyped(reader.at(key), account)]));
  if (isUnexpanded(written)) return new Map();
  const file = await YamlFile.read(written, context.environment);
  file.noteSecretVariables(context.secrets);
  const { $schema: _schema, version: _version, ...accounts } = file.parse(accountsFile);
  return readAccounts(new RuleReader(file, reader.warnings, context.secrets), accounts, context);
}
