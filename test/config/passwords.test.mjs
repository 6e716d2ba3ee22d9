import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readConfig } from '../../src/config/read-config.ts';
import { Secrets } from '../../src/privacy/secrets.ts';
import { folderWith } from '../support/cli.mjs';

/** Reads a config whose service has these lines, beside an accounts file. */
async function read(lines, accounts = 'ada: {}') {
  const text = `services:\n  api:\n    spec: api.json\n    accounts: accounts.yaml\n    ${lines}\n`;
  const folder = folderWith({ 'rpc2mcp.yaml': text, 'accounts.yaml': accounts });
  const context = { environment: { variables: {}, needsSecrets: true }, secrets: new Secrets() };
  return (await readConfig(join(folder, 'rpc2mcp.yaml'), context)).services[0].settings;
}

test.each(['012345', '0x1F', '1e5', '1.10', '+4790011223', '000123456789012345678'])(
  '%s stays as typed',
  async (typed) => {
    const { authEntries, accounts } = await read(
      `auth: { basic: { user: app, password: ${typed} } }`,
      `ada:\n  erp: { code: ${typed} }\n  codes: [${typed}]`,
    );
    expect(authEntries[0].password).toBe(typed);
    expect(accounts.get('ada')).toEqual({ erp: { code: typed }, codes: [typed] });
  },
);

test.each(['!Secret123', '!Secret123 more', '!!Secret123', '&Secret123', '#Secret123', '*Secret123'])(
  '%s is refused, and not quoted',
  async (typed) => {
    for (const reading of [() => read(`auth:\n      bearer: ${typed}`), () => read('', `ada:\n  password: ${typed}`)]) {
      const { message } = await reading().then(
        () => ({ message: 'loaded' }),
        (error) => error,
      );
      expect(message).toMatch(/\.yaml.*quote/i);
      expect(message).not.toContain('Secret123');
    }
  },
);
