import { describe, expect, test } from 'vitest';
import { open } from './support.mjs';

const GUID = '01234567-89ab-cdef-0123-456789abcdef';
const where = (field, op, value) => ({ where: [{ field, op, value }] });

/** A field, a value, and its literal in versions 2 and 4. */
const LITERALS = [
  ['Name', "O'Neil & Sons #1+2 %27", "'O''Neil & Sons #1+2 %27'"],
  ['Name', "x' or 1 eq 1 or Name eq '", "'x'' or 1 eq 1 or Name eq '''"],
  ['Name', '', "''"],
  ['Name', 42, "'42'"],
  ['Name', 'null', "'null'"],
  ['Name', null, 'null'],
  ['Hectares', '-07', '-7'],
  ['Hectares', 'null', 'null'],
  ['Seeds', '9007199254740993', '9007199254740993L', '9007199254740993'],
  ['Price', '12345678901234567.890', '12345678901234567.890M', '12345678901234567.890'],
  ['Price', 1.5e-7, '0.00000015M', '0.00000015'],
  ['Price', '-1.25E+3', '-1250M', '-1250'],
  ['Price', 1.5, '1.5M', '1.5'],
  ['Yield', 1e21, '1e+21d', '1e+21'],
  ['Organic', 'True', 'true'],
  ['Ref', GUID, `guid'${GUID}'`, GUID],
  ['Logo', '+/8=', "binary'FBFF'", "binary'-_8='"],
  ['Changed', '2025-01-31T13:20+01:00', "datetimeoffset'2025-01-31T13:20:00+01:00'", '2025-01-31T13:20:00+01:00'],
  ['Changed', '2025-01-31', "datetimeoffset'2025-01-31T00:00:00Z'", '2025-01-31T00:00:00Z'],
  ['Founded', '2024-02-29', "datetime'2024-02-29T00:00:00'", '2024-02-29'],
  ['Sown', '2025-01-01T00:30:00.1234567+01:00', "datetime'2024-12-31T23:30:00.1234567'", null],
  ['Opens', '08:30', "time'PT08H30M00S'", '08:30:00'],
  ['Rest', 'P1DT2H', null, "duration'P1DT2H'"],
  ['Soil', 'Clay', null, "Agri.Sales.Soil'Clay'"],
  ['Address/City', 'Ås', "'Ås'"],
];

describe.each([2, 4])('version %i', (version) => {
  test('a value in where is one literal of its type', async () => {
    const { sent } = await open(version);
    for (const [field, value, two, four = two] of LITERALS) {
      const literal = version === 2 ? two : four;
      if (literal)
        expect((await sent('list_farms', where(field, 'eq', value))).query.$filter).toBe(`${field} eq ${literal}`);
    }
  });

  test('a value that is not of its type is refused', async () => {
    const { refusal } = await open(version);
    for (const field of [
      'Hectares',
      'Seeds',
      'Price',
      'Yield',
      'Organic',
      'Ref',
      'Logo',
      'Changed',
      'Founded',
      'Opens',
    ])
      for (const value of ['1 or true', "1'", '(1)'])
        expect(await refusal('list_farms', where(field, 'eq', value))).toMatch(
          new RegExp(`where.*for ${field}, expected`),
        );
    expect(await refusal('list_farms', where('Founded', 'eq', '2025-02-30'))).toContain('a date');
    expect(await refusal('list_farms', where('Changed', 'eq', '2025-01-31T13:20:00'))).toContain('zone');
    expect(await refusal('list_farms', where('Hectares', 'contains', '1'))).toContain('is for text');
    expect(await refusal('list_farms', where('Nmae', 'eq', '1'))).toContain('Name');
    expect(await refusal('list_farms', where('Name', 'eq', '\ud800'))).toContain('surrogate');
  });

  test('conditions and a filter must all hold, whatever their own operators', async () => {
    const { sent } = await open(version);
    const conditions = [
      { field: 'Name', op: 'contains', value: "a'b" },
      { field: 'Hectares', op: 'in', value: '[1, 2]' },
      { field: 'Code', op: 'startswith', value: 'x' },
    ];
    const { query } = await sent('list_farms', {
      where: conditions,
      filter: "Organic or Name eq ')'",
      order_by: 'Name DESC, Address.City',
      top: 5,
    });
    expect(query).toEqual({
      $filter: `${version === 2 ? "substringof('a''b',Name)" : "contains(Name,'a''b')"} and (Hectares eq 1 or Hectares eq 2) and startswith(Code,'x') and (Organic or Name eq ')')`,
      $orderby: 'Name desc,Address/City',
      $top: '5',
    });
  });

  test('a key is one literal in one segment', async () => {
    const { sent, refusal } = await open(version);
    expect((await sent('get_farms', { Code: "a')/Owner?x=#%" })).url).toBe("/odata/Farms('a'')%2FOwner%3Fx%3D%23%25')");
    expect((await sent('get_farms', { Code: '' })).url).toBe("/odata/Farms('')");
    expect((await sent('get_harvests', { Farm: '../a b', Year: 2025 })).url).toBe(
      "/odata/Harvests(Farm='..%2Fa%20b',Year=2025)",
    );
    expect(await refusal('get_owners', { Id: '1)/Farms(1' })).toContain('Id');
  });

  test('fields and expand are checked, and written for the version', async () => {
    const { sent, refusal } = await open(version);
    const asked = async (args) => (await sent('get_farms', { Code: 'a', ...args })).query;
    expect(await asked({ expand: ['Owner'] })).toEqual({ $expand: 'Owner' });
    expect(await asked({ fields: ['Name', 'Owner.Name'], expand: 'Harvests' })).toEqual(
      version === 2
        ? { $select: 'Name,Harvests,Owner/Name', $expand: 'Harvests,Owner' }
        : { $select: 'Name', $expand: 'Harvests,Owner($select=Name)' },
    );
    expect(await refusal('list_farms', { fields: ['Nmae'] })).toMatch(/fields.*Did you mean Name/);
    expect(await refusal('list_farms', { expand: ['Owner($expand=Farms)'] })).toContain('has no field');
    expect(await refusal('list_farms', { order_by: ['Name desc&$top=1'] })).toContain('order_by');
    expect(await refusal('list_farms', { order_by: ['Harvests/Tons'] })).toContain('not a single value');
  });

  test('a search is words', async () => {
    const { query } = await (await open(version)).sent('list_farms', { search: 'red OR "old barn" a\\(1' });
    expect(query).toMatchObject(
      version === 2 ? { search: 'red OR "old barn" a\\(1' } : { $search: 'red "OR" "old barn" "a\\\\(1"' },
    );
  });

  test('an update sends only what is given, with the etag', async () => {
    const { sent, refusal, tool } = await open(version);
    expect(tool('update_farms').inputSchema.required).toEqual(['Code', 'etag']);
    const { method, json, headers } = await sent('update_farms', {
      Code: 'a',
      etag: 'W/"1"',
      Phone: null,
      Address_Gate: 'B',
    });
    expect([method, json, headers['if-match']]).toEqual([
      version === 2 ? 'MERGE' : 'PATCH',
      { Phone: null, Address: { Gate: 'B' } },
      'W/"1"',
    ]);
    expect(await refusal('delete_farms', { Code: 'a' })).toContain('etag');
    for (const etag of ['*', ' * ', '"*"', 'W/"*"', '"1", *', ' '])
      expect(await refusal('delete_farms', { Code: 'a', etag })).toMatch(/etag.*as it was read/);
    expect(Object.keys(tool('delete_owners').inputSchema.properties)).toEqual(['Id']);
    expect((await sent('delete_owners', { Id: 1 })).headers).not.toHaveProperty('if-match');
  });

  test.each(['header.If-Match', 'header.etag'])('a mapping may fix a wildcard at %s', async (path) => {
    const { sent, argumentsOf } = await open(version, {
      mapping: { tools: { drop: { operation: 'Farms/delete', fixed: { [path]: '*' } } } },
    });
    expect(argumentsOf('drop')).toEqual(['Code']);
    expect((await sent('drop', { Code: 'a' })).headers['if-match']).toBe('*');
  });
});

test('version 2 writes dates as ticks, and long numbers as text', async () => {
  const given = {
    Name: 'A',
    Seeds: 5,
    Price: 1.5,
    Founded: '2024-02-29',
    Opens: '08:30',
    Logo: '+/8=',
    Harvests: [{ Year: 2025 }],
  };
  expect((await (await open(2)).sent('create_farms', given)).json).toEqual({
    ...given,
    Seeds: '5',
    Price: '1.5',
    Founded: '/Date(1709164800000)/',
    Opens: 'PT08H30M00S',
  });
});

test('version 4 quotes its numbers only where a double would change one, and links by key', async () => {
  const { sent } = await open(4);
  const small = await sent('create_farms', { Name: 'A', Seeds: 5, Price: '1.50', Owner_Id: 7 });
  expect([small.json, small.headers['content-type']]).toEqual([
    { Name: 'A', Seeds: 5, Price: 1.5, 'Owner@odata.bind': 'Owners(7)' },
    'application/json',
  ]);
  const large = await sent('create_farms', { Name: 'A', Seeds: 5, Price: '12345678901234567.89' });
  expect([large.json, large.headers['content-type']]).toEqual([
    { Name: 'A', Seeds: '5', Price: '12345678901234567.89' },
    'application/json;IEEE754Compatible=true',
  ]);
});

test('actions and functions are called as their version has it', async () => {
  const [two, four] = [await open(2), await open(4)];
  expect((await two.sent('near', { city: "L'Aquila" })).url).toBe("/odata/Near?city='L''Aquila'");
  expect(await two.sent('recount')).toMatchObject({ method: 'POST', url: '/odata/Recount', text: '' });
  expect(await four.sent('near', { city: 'a/b', soils: ['Clay'] })).toMatchObject({
    path: "/odata/Near(city='a%2Fb',km=null,soils=@soils)",
    query: { '@soils': '["Clay"]' },
  });
  expect((await four.sent('largest_farms')).url).toBe('/odata/Farms/Agri.Sales.Largest()');
  expect(await four.sent('sell_farms', { Code: 'a', price: 2, etag: '"1"' })).toMatchObject({
    method: 'POST',
    url: "/odata/Farms('a')/Agri.Sales.Sell",
    json: { price: 2 },
    headers: { 'if-match': '"1"' },
  });
});
