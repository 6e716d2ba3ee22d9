import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { schemaFiles } from '../../src/commands/json-schemas.ts';
import { ROOT } from '../support/cli.mjs';

const read = (path) => readFileSync(join(ROOT, path), 'utf8');
const ajv = new Ajv({ allowUnionTypes: true });
const [config, mapping, tests] = ['config', 'mapping', 'test'].map((name) =>
  ajv.compile(JSON.parse(read(`schemas/${name}.schema.json`))),
);
const faults = (validate, text) => (validate(parse(text, { merge: true })) ? [] : validate.errors);

const filesIn = (folder, pattern) =>
  readdirSync(join(ROOT, folder), { recursive: true })
    .filter((file) => pattern.test(file) && !file.includes('node_modules'))
    .map((file) => join(folder, file));

test('schemas/ is current; if not, run node scripts/write-schemas.mjs', () => {
  for (const [name, text] of Object.entries(schemaFiles())) expect(read(`schemas/${name}`)).toBe(text);
});

test.each([...filesIn('mappings', /(?<!\.test)\.yaml$/), ...filesIn('examples', /mapping\.yaml$/)])(
  '%s fits the mapping schema',
  (file) => {
    expect(faults(mapping, read(file))).toEqual([]);
  },
);

test.each(filesIn('examples', /rpc2mcp\.yaml$/))('%s fits the config schema', (file) => {
  expect(faults(config, read(file))).toEqual([]);
});

test.each(['mappings', 'examples'].flatMap((folder) => filesIn(folder, /\.test\.yaml$/)))(
  '%s fits the test schema',
  (file) => {
    expect(faults(tests, read(file))).toEqual([]);
  },
);

test('the short and long forms of keys fit, and so do variables', () => {
  const mapped = `
include: "tag:billing"
defaults: { fixed: { header.X-Org: { from: vars.org } }, result: { ok: done, select: null } }
tools:
  pay:
    operation: POST /payments
    args: { payee: body.to.name, parts: { to: "body.parts[]", args: { cents: { to: [a, b], minimum: 1 } } } }
    encode: { body.meta: json, body.due: { date: epoch-millis }, body.kind: { values: { card: 1 } } }
    wait: { operation: getPayment, until: settled, total: 100, every: 3s }
    paginate: false
    maxArgs: \${WIDTH}
resources: { "pay://{id}": get_payment }
prompts: { refund: { args: [id], text: "Refund {id}." } }`;
  const configured = `
services: { billing: { spec: [a.proto, b.proto], retry: 3, limits: { replyBytes: 1MB }, auth: { bearer: "\${TOKEN}" } } }
toolsets: { everything: null, audit: { readOnly: true, vars: { org: 7 } } }
server: { profile: gemini, auth: { jwt: { jwks: a, issuer: b, audience: c } } }`;
  expect([...faults(mapping, mapped), ...faults(config, configured)]).toEqual([]);
});

test.each([
  [mapping, 'tools: { a: { operation: b, hidden: [c] } }'],
  [mapping, 'tools: { a: { steps: [{ name: b }] } }'],
  [mapping, 'defaults: { encode: { body.a: base65 } }'],
  [tests, 'tests: [{ tool: a, reply: [] }]'],
  [config, 'services: { a: { specs: b } }'],
])('a slip is refused: %#', (validate, text) => {
  expect(faults(validate, text)).not.toEqual([]);
});
