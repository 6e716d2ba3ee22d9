import { describe, expect, test } from 'vitest';
import { portableFaults } from '../support/portable.mjs';
import { boolean, inPath, inQuery, integer, listOf, load, loadBody, object, refTo, string } from '../support/spec.mjs';

const names = (schema) => Object.keys(schema.properties);
const wide = (count, prefix = 'f') =>
  Object.fromEntries(Array.from({ length: count }, (_, i) => [`${prefix}${i}`, string]));

describe('tool names', () => {
  const namesOf = async (ids) =>
    (
      await load({
        operations: Object.fromEntries(
          ids.map((id, i) => [
            id,
            { route: `GET /p${encodeURIComponent(id).replaceAll('%', '')}`, summary: String(i) },
          ]),
        ),
      })
    ).tools.map(({ name }) => name);

  test.each([
    ['getPetById', 'get_pet_by_id'],
    ['issues/list-for-repo', 'issues_list_for_repo'],
    ['readAppsV1beta2Deployment', 'read_apps_v1beta2_deployment'],
    ['listS3BucketACLs', 'list_s3_bucket_acls'],
    ['getHTTPProxy', 'get_http_proxy'],
    ['créerCommande', 'creer_commande'],
    ['2faReset', 'op_2fa_reset'],
  ])('%s becomes %s', async (id, name) => expect(await namesOf([id])).toEqual([name]));

  test('names that collide get a word of their route or a hash, whatever their order', async () => {
    const forward = await namesOf(['getUser', 'get_user', 'describeTool']);
    expect(forward.map((name) => name.replace(/_[0-9a-f]{6}$/, '#'))).toEqual([
      'get_user#',
      'get_user#',
      'describe_tool_pdescribe',
    ]);
    expect(new Set(forward).size).toBe(3);
    expect(await namesOf(['describeTool', 'get_user', 'getUser'])).toEqual(forward.toReversed());
  });

  test('a long name keeps its first and last word', async () => {
    const [name] = await namesOf([`list${'EveryKindOfThing'.repeat(6)}Today`]);
    expect(name).toBe('list_every_kind_of_thing_today');
  });
});

describe('argument names', () => {
  test('the earlier location keeps a name, then the shallower field', async () => {
    const operation = { route: 'PUT /u/{id}', parameters: [inPath('id'), inQuery('id')] };
    const { schema, sent, requests } = await loadBody(
      object({ id: string, user: object({ name: string }), user_name: string }),
      { operation },
    );
    const [, , , nested] = names(schema);
    expect(names(schema)).toEqual([
      'id',
      'query_id',
      'body_id',
      expect.stringMatching(/^user_name_[0-9a-f]{6}$/),
      'user_name',
    ]);
    expect(await sent({ id: 'p', query_id: 'q', body_id: 'b', [nested]: 'in', user_name: 'out' })).toEqual({
      id: 'b',
      user: { name: 'in' },
      user_name: 'out',
    });
    expect(requests[0].url).toBe('/u/p?id=q');
  });

  test('odd, foreign and long names become portable and reach the wire as written', async () => {
    const keys = ['@odata.type', '2fa', '名称', 'tags[]', '__proto__', 'x'.repeat(80)];
    const { tools, schema, sent } = await loadBody({
      type: 'object',
      properties: Object.fromEntries(keys.map((key) => [key, string])),
    });
    expect(tools.flatMap(portableFaults)).toEqual([]);
    expect(names(schema).slice(0, 2)).toEqual(['odata_type', '_2fa']);
    expect(Object.values(schema.properties)[2].description).toBe('名称');
    expect(Object.keys(await sent(Object.fromEntries(names(schema).map((name) => [name, 'v']))))).toEqual(keys);
  });
});

describe('presence', () => {
  test('a required object that is left empty is sent, with its constants', async () => {
    const { schema, sent } = await loadBody(
      object({
        'options!': object({ fast: boolean, 'v!': { const: 2 } }),
        extra: object({ 'kind!': { enum: ['x'] }, n: integer }),
      }),
    );
    expect(schema).toEqual({ type: 'object', properties: { options_fast: boolean, extra_n: integer } });
    expect(await sent({})).toEqual({ options: { v: 2 } });
    expect(await sent({ extra_n: 1 })).toEqual({ options: { v: 2 }, extra: { n: 1, kind: 'x' } });
  });

  test('an optional object of constants can still be sent', async () => {
    const { sent } = await loadBody(
      object({ tracking: object({ 'mode!': { enum: ['on'] }, id: { ...string, readOnly: true } }) }),
    );
    expect(await sent({ tracking_mode: 'on' })).toEqual({ tracking: { mode: 'on' } });
  });

  test('declared and undeclared fields of one object are both offered', async () => {
    const { schema, sent } = await loadBody(
      object({ labels: object({ env: string }, { additionalProperties: integer }) }),
    );
    expect(names(schema)).toEqual(['labels', 'labels_env']);
    expect(await sent({ labels_env: 'prod', labels: { shard: '3' } })).toEqual({ labels: { env: 'prod', shard: 3 } });
  });

  test('a nullable object in a PATCH can be cleared, but not cleared and set', async () => {
    const { sent, refusal } = await loadBody(
      object({ owner: { anyOf: [object({ name: string }), { type: 'null' }] } }),
      { operation: { route: 'PATCH /x' } },
    );
    expect(await sent({ owner: null })).toEqual({ owner: null });
    expect(await refusal({ owner: null, owner_name: 'A' })).toContain(
      'owner_name: cannot be given together with owner',
    );
  });

  test('a parameter or a body of a read-only type is still offered', async () => {
    const schemas = {
      Id: { ...integer, readOnly: true },
      Note: object({ text: string, id: refTo('Id') }, { readOnly: true }),
    };
    const { schema } = await loadBody(refTo('Note'), {
      schemas,
      operation: { route: 'PUT /n/{n}', parameters: [inPath('n', refTo('Id'))] },
    });
    expect(names(schema)).toEqual(['n', 'text']);
  });

  test('a tuple tells its positions, and takes each as JSON text', async () => {
    const { schema, sent } = await loadBody({
      type: 'array',
      prefixItems: [integer, object({ 'city!': string }), string],
    });
    expect(schema.properties.body.description).toContain('[0] an integer; [1] {city*}; [2] a string');
    expect(await sent({ body: ['7', '{"city":"Oslo"}', '7'] })).toEqual([7, { city: 'Oslo' }, '7']);
  });

  test('an untyped value is JSON text, in lists too', async () => {
    const { schema, sent, call, requests } = await loadBody(object({ any: {}, all: { type: 'array' } }));
    expect(schema.properties.any).toEqual({ type: 'string', description: 'Any value, as JSON text.' });
    expect(await sent({ any: '{"a":[1]}', all: ['1', '"1"', 'word'] })).toEqual({
      any: { a: [1] },
      all: [1, '1', 'word'],
    });
    await call({ any: '[9007199254740993]' });
    expect(requests.at(-1).text).toBe('{"any":[9007199254740993]}');
  });
});

describe('unions', () => {
  test('variants without a tag exclude each other, and say so', async () => {
    const { schema, sent, refusal } = await loadBody({
      oneOf: [object({ 'email!': string }), object({ 'phone!': string })],
    });
    expect(schema.properties.email.description).toBe('Not with phone.');
    expect(await sent({ phone: '1' })).toEqual({ phone: '1' });
    expect(await refusal({ email: 'a', phone: '1' })).toContain('phone: cannot be given together with email');
    expect(await refusal({})).toContain('email: is required unless phone is given');
  });

  test('a choice between required lists is enforced', async () => {
    const { sent, refusal } = await loadBody({
      ...object({ id: string, name: string, note: string }),
      oneOf: [{ required: ['id'] }, { required: ['name'] }],
    });
    expect(await sent({ name: 'n', note: 'x' })).toEqual({ name: 'n', note: 'x' });
    expect(await refusal({ id: '1', name: 'n' })).toContain('cannot be given together');
  });

  test('a field that only a variant requires, and nothing declares, is offered', async () => {
    const { sent } = await loadBody({
      ...object({ a: string }),
      anyOf: [{ required: ['a'] }, { required: ['public'] }],
    });
    expect(await sent({ public: 'true' })).toEqual({ public: true });
  });

  test('anyOf variants may mix', async () => {
    const { sent } = await loadBody({ anyOf: [object({ 'a!': integer }), object({ 'b!': integer })] });
    expect(await sent({ a: '1', b: 2 })).toEqual({ a: 1, b: 2 });
  });

  const pets = {
    Pet: { ...object({ 'kind!': string, name: string }), discriminator: { propertyName: 'kind' } },
    Cat: { allOf: [refTo('Pet'), object({ lives: integer })] },
    Dog: { allOf: [refTo('Pet'), object({ 'breed!': string })] },
  };

  test('a base type offers the fields of its subtypes', async () => {
    const { schema, sent, refusal } = await loadBody(refTo('Pet'), { schemas: pets });
    expect(schema.properties.kind.enum).toEqual(expect.arrayContaining(['Cat', 'Dog']));
    expect(schema.properties.breed.description).toBe('Needed, and only allowed, when kind is Dog.');
    expect(await sent({ kind: 'Cat', lives: 9 })).toEqual({ kind: 'Cat', lives: 9 });
    expect(await refusal({ kind: 'Dog', lives: 9 })).toMatch(/breed: is required[\s\S]*lives: cannot be given/);
  });

  test('a tag whose subtype is missing from the definition can still be sent', async () => {
    const Pet = { ...pets.Pet, discriminator: { propertyName: 'kind', mapping: { dog: 'Dog', fish: 'Gone' } } };
    expect(await (await loadBody(refTo('Pet'), { schemas: { ...pets, Pet } })).sent({ kind: 'fish' })).toEqual({
      kind: 'fish',
    });
  });

  test('a subtype that extends its own union offers its fields alone', async () => {
    const schemas = { ...pets, Pet: { ...pets.Pet, oneOf: [refTo('Cat'), refTo('Dog')] } };
    expect(names((await loadBody(refTo('Cat'), { schemas })).schema)).toEqual(['kind', 'name', 'lives']);
    expect(await (await loadBody(refTo('Pet'), { schemas })).refusal({ kind: 'Fish' })).toContain(
      'expected one of "Cat", "Dog", got "Fish"',
    );
  });

  test('mixed scalars are text, and an empty string does not make a number text', async () => {
    const { schema, sent } = await loadBody(
      object({
        limit: { anyOf: [integer, { enum: ['inf'] }] },
        amount: { anyOf: [integer, { type: 'string', enum: [''] }] },
      }),
    );
    expect(schema.properties).toEqual({
      limit: { type: 'string', description: 'Takes an integer or "inf".' },
      amount: { type: 'integer', description: 'Also takes "".' },
    });
    expect(await sent({ limit: '5', amount: '' })).toEqual({ limit: 5, amount: '' });
  });

  test('if, then and dependentRequired are offered and enforced', async () => {
    const body = JSON.parse(
      '{"if": {"properties": {"country": {"const": "US"}}, "required": ["country"]}, "then": {"properties": {"zip": {"type": "string"}}, "required": ["zip"]}}',
    );
    const { sent, refusal } = await loadBody({
      ...object({ country: string, card: string, cvc: string }),
      ...body,
      dependentRequired: { card: ['cvc'] },
    });
    expect(await sent({ country: 'NO' })).toEqual({ country: 'NO' });
    expect(await sent({ country: 'US', zip: '1' })).toEqual({ country: 'US', zip: '1' });
    expect(await refusal({ country: 'US', card: '4' })).toMatch(/zip: is required[\s\S]*cvc: is required/);
  });
});

describe('the budget', () => {
  test('the widest branch folds first, and a required leaf inside it stays', async () => {
    const { schema, sent, tools } = await loadBody(
      object({ 'big!': object({ 'id!': string, ...wide(50) }), small: object(wide(3, 's')) }),
    );
    expect(names(schema)).toEqual(['big', 'big_id', 'small_s0', 'small_s1', 'small_s2']);
    expect(schema.required).toEqual(['big_id']);
    expect(await sent({ big_id: '1', big: { f7: 'x' } })).toEqual({ big: { id: '1', f7: 'x' } });
    expect(tools.map(({ name }) => name)).toEqual(['run', 'describe_tool']);
  });

  test('descriptions shrink before anything folds', async () => {
    const talkative = { ...string, description: `The first sentence of it. ${'And much more follows. '.repeat(20)}` };
    const { schema, tools } = await loadBody(
      object({ a: object(Object.fromEntries(Object.keys(wide(20)).map((key) => [key, talkative]))) }),
    );
    expect(Object.values(schema.properties)).toEqual(
      Array(20).fill({ type: 'string', description: 'The first sentence of it.' }),
    );
    expect(tools).toHaveLength(1);
  });

  test('maxArgs lifts it', async () => {
    expect(names((await loadBody(object({ big: object(wide(50)) }), { tool: { maxArgs: 60 } })).schema)).toHaveLength(
      50,
    );
  });

  test('describe_tool follows a path into a folded argument', async () => {
    const { call } = await loadBody(
      object({ big: object({ ...wide(50), inner: object({ 'deep!': { ...integer, description: 'Far in.' } }) }) }),
    );
    const described = await call({ name: 'run', argument: 'big.inner' }, { name: 'describe_tool' });
    expect(described.json().schema).toEqual({
      type: 'object',
      properties: { deep: { type: 'integer', description: 'Far in.' } },
      required: ['deep'],
    });
    expect((await call({ name: 'run', argument: 'big.iner' }, { name: 'describe_tool' })).text).toContain(
      'Did you mean inner?',
    );
  });

  test('describe_tool shows a flattened list under the names that the tool gives its fields', async () => {
    const lines = { type: 'array', items: object({ product: object({ sku: integer }) }) };
    const { call, schema } = await loadBody(object({ big: object(wide(50)), 'lines!': lines }));
    const described = await call({ name: 'run', argument: 'lines' }, { name: 'describe_tool' });
    expect(Object.keys(described.json().schema.items.properties)).toEqual(['product_sku']);
    expect(described.json().schema).toEqual(schema.properties.lines);
  });

  test('types that double at every level stay small', async () => {
    const level = (i, mark) => object({ [`l${mark}`]: refTo(`T${i + 1}`), [`r${mark}`]: refTo(`T${i + 1}`) });
    for (const mark of ['', '!']) {
      const schemas = {
        ...Object.fromEntries(Array.from({ length: 60 }, (_, i) => [`T${i}`, level(i, mark)])),
        T60: string,
      };
      const { tools, schema } = await loadBody(refTo('T0'), { schemas });
      expect(tools.flatMap(portableFaults)).toEqual([]);
      expect(names(schema).length).toBeLessThan(1100);
    }
  });
});

describe('repair and refusal', () => {
  const body = object({
    n: { ...integer, minimum: 1 },
    big: { type: 'integer', format: 'int64' },
    on: boolean,
    tags: listOf(string),
    name: string,
    lines: listOf(object({ item: object({ 'qty!': integer }) })),
    price: { type: 'number', multipleOf: 0.01 },
  });

  test.each([
    [{ tags: 'one' }, { tags: ['one'] }],
    [{ on: 'True' }, { on: true }],
    [{ name: '5' }, { name: '5' }],
    [{ name: null, n: '', tags: '' }, {}],
    [{ price: 19.99 }, { price: 19.99 }],
    [{ lines: { item_qty: '2' } }, { lines: [{ item: { qty: 2 } }] }],
    [{ lines: '[{"item":{"qty":2}}]' }, { lines: [{ item: { qty: 2 } }] }],
    [{ body: { n: 2 } }, { n: 2 }],
  ])('%j is sent as %j', async (args, expected) => expect(await (await loadBody(body)).sent(args)).toEqual(expected));

  test.each([
    [{ n: 0 }, 'n: expected at least 1, got 0'],
    [{ n: 1.5 }, 'n: expected an integer, got 1.5'],
    [{ name: 5 }, 'name: expected a string, got 5'],
    [{ on: 1 }, 'on: expected true or false, got 1'],
    [{ tags: '["a"' }, 'tags: expected a list'],
    [{ big: 2 ** 60 }, 'big: expected an integer in quotes'],
    [{ big: '9223372036854775808' }, 'big: expected an integer from'],
    [{ lines: [{ item_qty: 1 }, { item_qty: 'x' }] }, 'lines[1].item_qty: expected an integer, got "x"'],
    [{ lines: [{ item_qyt: 1 }] }, 'lines[0].item_qyt: is not an argument. Did you mean item_qty?'],
    [{ header: { Authorization: 'x' } }, 'header: is not an argument'],
  ])('%j is refused', async (args, message) => expect(await (await loadBody(body)).refusal(args)).toContain(message));

  test('a pattern that backtracks without end refuses its value, and still serves others', async () => {
    const { sent, refusal } = await loadBody(object({ code: { ...string, pattern: '^(a+)+$' } }));
    expect(await refusal({ code: `${'a'.repeat(60)}!` })).toContain(
      'code: expected text that matches ^(a+)+$ (the check ran out of time)',
    );
    expect(await sent({ code: 'aaa' })).toEqual({ code: 'aaa' });
  });

  test('patterns of other languages are neither published nor checked', async () => {
    const { schema, sent, refusal } = await loadBody(
      object({ java: { ...string, pattern: '\\A\\p{Alpha}+\\z' }, loose: { ...string, pattern: '^[a-z\\_]+$' } }),
    );
    expect(schema.properties).toEqual({ java: string, loose: string });
    expect(await sent({ java: 'abc' })).toEqual({ java: 'abc' });
    expect(await refusal({ loose: 'A' })).toContain('matches');
  });

  test('unions inside unions are judged once each', async () => {
    const schemas = {
      ...Object.fromEntries(
        Array.from({ length: 40 }, (_, i) => [
          `U${i}`,
          { oneOf: [{ allOf: [refTo(`U${i + 1}`)] }, refTo(`U${i + 1}`)] },
        ]),
      ),
      U40: integer,
    };
    const { sent, refusal } = await loadBody(object({ v: refTo('U0') }), { schemas });
    expect(await sent({ v: 1 })).toEqual({ v: 1 });
    expect(await refusal({ v: 'x' })).toContain('v: expected an integer');
  });

  test('a broken operation is named, and the others work', async () => {
    const chain = Array.from({ length: 300 }, (_, i) => [`T${i}`, i < 299 ? { allOf: [refTo(`T${i + 1}`)] } : string]);
    const operations = { run: {}, broken: { body: refTo('T0') } };
    const { tools, logged } = await load({ operations, schemas: Object.fromEntries(chain) });
    expect(tools.map(({ name }) => name)).toEqual(['run']);
    expect(logged.join()).toMatch(/broken is left out: .*allOf more than 200 deep/);
  });
});
