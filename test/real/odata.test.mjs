// Apache Olingo, for both versions. Each server is read from the metadata that it serves.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { FARMS, tag } from '../adapters/odata/support.mjs';
import { resultJson, serveStdio } from '../support/cli.mjs';
import { QUICK_START } from './java.mjs';
import { startProgram } from './programs.mjs';

const SOURCES = fileURLToPath(new URL('olingo', import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), 'rpc2mcp-odata-'));
const classPath = [scratch, fileURLToPath(new URL('../../.cache/olingo/*', import.meta.url))].join(delimiter);

beforeAll(() => {
  const sources = readdirSync(SOURCES).flatMap((name) => (name.endsWith('.java') ? join(SOURCES, name) : []));
  execFileSync('javac', [...QUICK_START.map((flag) => `-J${flag}`), '-cp', classPath, '-d', scratch, ...sources]);
});
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

const EDMX = 'http://schemas.microsoft.com/ado/2008/09/edm';
const associationSet = (type) =>
  tag(
    'AssociationSet',
    { Name: `To${type}`, Association: `Agri.To${type}` },
    tag('End', { Role: 'from', EntitySet: 'Farms' }),
    tag('End', { Role: 'to', EntitySet: `${type}s` }),
  );

/** Olingo wants the namespaces, sets and facets that our own reader can do without. */
const METADATA = {
  2: FARMS[2]
    .replace('<Schema', `<Schema xmlns="${EDMX}"`)
    .replace('<edmx:DataServices', '$& m:DataServiceVersion="2.0"')
    .replace('<EntityContainer', '$& m:IsDefaultEntityContainer="true"')
    .replace('</EntityContainer>', `${associationSet('Owner')}${associationSet('Harvest')}$&`)
    .replace('ReturnType="Collection', 'EntitySet="Farms" $&'),
  4: FARMS[4]
    .replace('<Schema', '<Schema xmlns="http://docs.oasis-open.org/odata/ns/edm"')
    .replaceAll('"Edm.Decimal"', '$& Scale="3"'),
};

const COMMON = {
  Code: "a'b/c ?#%27+é",
  Name: "O'Neil & Sons') or (1 eq 1",
  Hectares: -7,
  Seeds: '9007199254740993',
  Price: '12345678901234567.891',
  Yield: 1.5e30,
  Ref: '01234567-89ab-cdef-0123-456789abcdef',
  Logo: '+/8=',
  Organic: true,
  Founded: '1969-12-31',
  Opens: '08:30:15',
};
const VALUES = {
  2: { ...COMMON, Sown: '2025-01-31T13:20:00.123Z' },
  4: { ...COMMON, Rest: 'P1DT2H3M4S', Soil: 'Sand' },
};

describe.each([2, 4])('Olingo %i', (version) => {
  let server;
  beforeAll(async () => {
    const file = join(scratch, `${version}.xml`);
    writeFileSync(file, METADATA[version]);
    server = await startProgram('java', [...QUICK_START, '-cp', classPath, `Olingo${version}`, file], {
      isReady: (text) => /^\d+$/m.test(text),
    });
  });
  afterAll(() => server?.stop());

  async function connect() {
    const client = await serveStdio([
      '--spec',
      `http://127.0.0.1:${/^\d+$/m.exec(server.output())[0]}/odata/$metadata`,
    ]);
    const attempt = (name, args) => client.callTool({ name, arguments: args });
    return { attempt, call: async (name, args) => resultJson(await attempt(name, args)) };
  }

  test('a value of every type is written, read back, and found by where', async () => {
    const { call } = await connect();
    const values = VALUES[version];
    await call('create_farms', { Code: 'other', Name: 'Other', Address_City: 'Oslo' });
    await call('create_farms', { ...values, Address_City: 'Ås' });
    expect(await call('get_farms', { Code: values.Code })).toMatchObject({ ...values, Address: { City: 'Ås' } });
    const conditions = [
      ...Object.entries(values).map(([field, value]) => ({ field, op: 'eq', value })),
      { field: 'Name', op: 'contains', value: "'Neil &" },
      { field: 'Hectares', op: 'in', value: '[1, -7]' },
      { field: 'Seeds', op: 'ne', value: null },
    ];
    for (const condition of conditions) {
      const found = await call('list_farms', { where: [condition], fields: ['Code'] });
      expect(
        found.map(({ Code }) => Code),
        condition.field,
      ).toEqual([values.Code]);
    }
    expect(await call('near', { city: values.Name, km: 1, ...(version === 4 && { soils: ['Clay'] }) })).toMatchObject([
      { Code: values.Code },
    ]);
    expect(await call('recount', {})).toBe('9223372036854775807');
    const where = [{ field: 'Changed', op: 'lt', value: '2001-01-01T00:00:00+01:00' }];
    expect(
      await call('list_farms', { where, order_by: ['Name desc'], fields: ['Owner/Name'], expand: ['Harvests'] }),
    ).toEqual([]);
  });

  test("the server's pages are joined, and a composite key finds its record", async () => {
    const { call } = await connect();
    const years = [2020, 2021, 2022, 2023, 2024, 2025];
    for (const Year of years) await call('create_harvests', { Farm: 'a,b=c', Year, Tons: Year - 2000 });
    const found = await call('list_harvests', {
      where: [{ field: 'Year', op: 'gt', value: 2020 }],
      filter: 'Year lt 2030 or Year eq 2020',
    });
    expect(found.map(({ Year }) => Year)).toEqual(years.slice(1));
    expect(await call('get_harvests', { Farm: 'a,b=c', Year: 2023 })).toEqual({ Farm: 'a,b=c', Year: 2023, Tons: 23 });
  });

  test('a write needs the current etag, and changes only what is given', async () => {
    const { call, attempt } = await connect();
    const Code = 'tagged';
    const { etag: stale } = await call('create_farms', {
      Code,
      Name: 'Old',
      Phone: '555',
      Address_City: 'Oslo',
      Hectares: 3,
    });
    const { etag } = await call('update_farms', { Code, etag: stale, Name: 'New', Phone: null });
    expect((await attempt('delete_farms', { Code, etag: stale })).content[0].text).toMatch(
      /412.*Read the record again/,
    );
    expect(await call('get_farms', { Code })).toMatchObject({ Name: 'New', Phone: null, Hectares: 3, etag });
    expect((await attempt('delete_farms', { Code, etag })).isError).toBeFalsy();
    expect((await attempt('get_farms', { Code })).content[0].text).toMatch(/404.*message/s);
  });
});
