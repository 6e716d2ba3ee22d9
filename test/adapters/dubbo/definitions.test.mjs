import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { unzipSync, zipSync } from 'fflate';
import { describe, expect, test } from 'vitest';
import { readClassFile } from '../../../src/adapters/dubbo/java/class-file.js';
import { parseJavadoc } from '../../../src/adapters/dubbo/java/javadoc.js';
import { readSourceFile } from '../../../src/adapters/dubbo/java/source-file.js';
import { SetupError } from '../../../src/model/errors.js';
import { MalformedError } from '../../../src/wire/byte-reader.js';
import { folderWith } from '../../support/cli.mjs';
import { startUpstream } from '../../support/upstream.mjs';
import { definitionIn, fixture, JAR, openDubbo, RECORDED, SOURCES } from './support.mjs';

const CLASSES = Object.fromEntries(
  Object.entries(unzipSync(readFileSync(JAR)))
    .filter(([name]) => name.endsWith('.class'))
    .map(([name, bytes]) => [name, Buffer.from(bytes)]),
);

const fileWith = (name, content) => join(folderWith({ [name]: content }), name);
const jarWith = (entries) => fileWith('api.jar', Buffer.from(zipSync(entries)));
const without = (pattern) => Object.fromEntries(Object.entries(CLASSES).filter(([name]) => !pattern.test(name)));
const namesOf = (schema) => Object.keys(schema.properties);
const idsOf = ({ operations }, service) => operations.map(({ id }) => id).filter((id) => id.includes(service));

describe('interfaces and methods', () => {
  test('service interfaces are found, without generic bases and interfaces of data', async () => {
    const { operations } = await openDubbo();
    expect([...new Set(operations.map(({ tags }) => tags[0]))]).toEqual([
      'CustomerService',
      'KitchenService',
      'OrderService',
      'Billing',
    ]);
  });

  test('an overload is told apart by its types in the id, and by its names in the tool', async () => {
    const service = await openDubbo({ dubbo: { interfaces: ['com.acme.Order*'] } });
    expect(
      service.operations.map(({ id, nameWords }) => [id.slice('com.acme.OrderService/'.length), nameWords]),
    ).toEqual([
      ['create', 'Order create'],
      ['find(long)', 'Order find by id'],
      ['find(java.lang.String,com.acme.model.Status)', 'Order find by customer status'],
      ['listOrders', 'Order listOrders'],
      ['countAsync', 'Order countAsync'],
      ['delete', 'Order delete'],
      ['cancel', 'Order cancel'],
      ['pay', 'Order pay'],
      ['ping', 'Order ping'],
    ]);
    expect(service.operations[2].alias).toBe('com.acme.OrderService/find(String,Status)');
  });

  test('overloads whose parameters have the same names are named by their types', async () => {
    const { operations } = await openDubbo({ specs: [JAR], dubbo: { interfaces: ['Billing'] } });
    expect(operations.slice(0, 2).map(({ nameWords }) => nameWords)).toEqual([
      'Billing charge by long BigDecimal',
      'Billing charge by String BigDecimal',
    ]);
  });

  test('inherited methods get their type arguments and docs, and an override counts once', async () => {
    const service = await openDubbo();
    expect(idsOf(service, 'CustomerService')).toEqual(
      ['save', 'get', 'saveAll'].map((name) => `com.acme.CustomerService/${name}`),
    );
    expect(service.parameters('get').properties.key).toEqual({
      type: 'integer',
      format: 'int64',
      description: 'its key',
    });
    expect(namesOf(service.open(service.parameters('saveAll').properties.items.items))).toContain('name');
    expect(service.operation('save').description).toBe('Store one.');
  });

  test('a name can warn of a change, but promises nothing', async () => {
    const service = await openDubbo();
    expect(service.operation('delete').traits).toMatchObject({ destructive: true, readOnly: false });
    expect(service.operation('listOrders').traits).toMatchObject({
      destructive: false,
      readOnly: false,
      idempotent: false,
    });
  });

  test('an interface that matches nothing is an error with a suggestion', async () => {
    await expect(openDubbo({ dubbo: { interfaces: ['com.acme.OrdersService'] } })).rejects.toThrow(
      /OrdersService in dubbo.interfaces matches no interface. Did you mean com.acme.OrderService/,
    );
  });
});

describe('names and docs', () => {
  test('a parameter is named by the class file, else the sources, else its type, else its place', async () => {
    const compiled = await openDubbo({ specs: [fixture('shop-api.jar')] });
    expect(namesOf(compiled.parameters('listOrders'))).toEqual(['cursor', 'page', 'offset']);
    expect(namesOf((await openDubbo()).parameters('cancel'))).toEqual(['line', 'grid']);
    const bare = await openDubbo({ specs: [JAR] });
    expect(namesOf(bare.parameters('cancel'))).toEqual(['line', 'arg1']);
    expect(namesOf(bare.parameters('listOrders'))).toEqual(['pageQuery']);
  });

  test('a sources jar gives Javadoc, also with a byte order mark and CRLF', async () => {
    const names = readdirSync(SOURCES, { recursive: true }).filter((name) => name.endsWith('.java'));
    const saved = (name) => Buffer.from(`\ufeff${readFileSync(join(SOURCES, name), 'utf8').replaceAll('\n', '\r\n')}`);
    const service = await openDubbo({
      specs: [jarWith(Object.fromEntries(names.map((name) => [name, saved(name)]))), JAR],
    });
    expect(service.operation('create').description).toBe(
      'Place an order. <p>Stock is reserved for 30&nbsp;minutes when `quantity < 100`. Returns the order, with its id',
    );
    expect(service.operation('find(java.lang.String,com.acme.model.Status)').description).toBe('按客户查询订单。');
    expect(service.operation('cancel')).toMatchObject({ deprecated: true, description: 'Use delete.' });
    expect(service.operation('delete')).toMatchObject({
      summary: 'Delete orders',
      description: 'They cannot be restored.',
    });
    expect(service.bean('create').properties.status.description).toBe('OPEN: Not paid yet. PAID: Paid in full.');
    expect(service.bean('move').properties.x.description).toBe('metres east');
  });

  test('the source reader follows declarations through any code', () => {
    const classes = readSourceFile(`
      package a.b;
      import static java.util.Map.*;
      /** Outer. */ @Tag(value = {"}", ")"}, type = String.class)
      public sealed interface Outer<T extends Comparable<T>> permits Outer.In {
        String TEXT = """
          } \\""" /** no */ """;
        Runnable RUN = () -> { if (1 < 2) { char c = '}'; } };
        @interface Tag { String[] value() default {}; }
        /** Got. */ <R> java.util.Map<String, R[]> get(final @Tag("x") java.util.List<? extends T> 名单, int grid[][], long... ids) throws Exception;
        // class Commented {
        final class In { /** Kept. */ In record, other; static { new Object() { int hidden; }; } }
        enum Empty {}
        /** Last. */ default void record(Outer<T> this, In record) {}
      }`);
    expect([...classes.keys()]).toEqual(['a.b.Outer', 'a.b.Outer$Tag', 'a.b.Outer$In', 'a.b.Outer$Empty']);
    expect(classes.get('a.b.Outer').methods).toEqual([
      {
        name: 'get',
        comment: '/** Got. */',
        parameters: [
          { name: '名单', type: 'List' },
          { name: 'grid', type: 'int[][]' },
          { name: 'ids', type: 'long[]' },
        ],
      },
      { name: 'record', comment: '/** Last. */', parameters: [{ name: 'record', type: 'In' }] },
    ]);
    expect([...classes.get('a.b.Outer$In').fields.keys()]).toEqual(['record', 'other']);
  });

  test("Javadoc is read as teams' templates write it", () => {
    const { text, parameters } = parseJavadoc(
      '/**\n * @author x\n * @Description: \\u67e5 {@link a.b.Order#id}\n * @param id: the id\n **/',
    );
    expect([text, parameters.get('id')]).toEqual(['查 Order.id', 'the id']);
  });

  test('sources in another encoding give names, no garbled text, and a warning', async () => {
    const gbk = Buffer.from(
      'package com.acme; interface OrderService { /** \xb6\xa9\xb5\xa5 */ Order find(long number); }',
      'latin1',
    );
    const service = await openDubbo({ specs: [JAR, fileWith('OrderService.java', gbk)] });
    expect(service.operation('find(long)').description).toBeUndefined();
    expect(namesOf(service.parameters('find(long)'))).toEqual(['number']);
    expect(service.warnings[0]).toMatch(/OrderService.java: this source file is not UTF-8/);
  });
});

describe('types', () => {
  test('inherited fields come first, and static and transient ones not at all', async () => {
    const order = (await openDubbo()).bean('create');
    expect(namesOf(order)).toEqual(['id', 'isArchived', 'customer', 'lines', 'status', 'total', 'placedAt', 'labels']);
    expect(order).toMatchObject({
      required: ['customer'],
      additionalProperties: false,
      'x-aliases': { archived: 'isArchived' },
      properties: {
        id: { type: 'integer', format: 'int64' },
        lines: { type: 'array', maxItems: 50 },
        status: { enum: ['OPEN', 'PAID', 'SHIPPED'] },
        total: { type: 'string' },
        placedAt: { type: 'string', format: 'date-time' },
        labels: { type: 'object', additionalProperties: { type: 'string' } },
      },
    });
  });

  test('generics are resolved, also in a future and under a bound', async () => {
    const { open, operation, parameters } = await openDubbo();
    const page = open(open(operation('listOrders').output()).properties.data);
    expect(namesOf(open(page.properties.records.items))).toContain('placedAt');
    expect(open(operation('countAsync').output()).properties.data).toMatchObject({ type: 'integer', format: 'int64' });
    expect(operation('delete').output()).toBeUndefined();
    expect(open(parameters('bounded').properties.customer).required).toEqual(['name']);
    expect(parameters('bounded').properties.view.readOnly).toBe(true);
  });

  test('a recursive type is the same object again, and one that grows comes to an end', async () => {
    const { open, bean } = await openDubbo();
    const root = bean('tree');
    expect(open(root.properties.children.items)).toBe(root);
    const seen = new Set();
    for (let node = root; !seen.has(node) && seen.size < 100; node = open(node.properties.grouped)) seen.add(node);
    expect(seen.size).toBeLessThan(20);
  });

  test('an abstract class is a choice among its subclasses', async () => {
    const { open, parameters } = await openDubbo();
    const payment = open(parameters('pay').properties.payment);
    expect(payment['x-exclusive']).toEqual([{ fields: ['card', 'transfer'], required: true }]);
    expect(namesOf(open(payment.properties.card))).toEqual(['note', 'number']);
  });

  test('a primitive parameter is required, and so is a lone request object', async () => {
    const { parameters } = await openDubbo();
    expect(['pay', 'listOrders', 'cancel'].map((name) => parameters(name).required)).toEqual([
      ['id'],
      ['query'],
      undefined,
    ]);
  });

  test('bean-validation and Swagger annotations carry over', async () => {
    const { properties, required } = (await openDubbo()).bean('check');
    expect(required).toEqual(['tags', 'channel']);
    expect(properties).toMatchObject({
      code: { pattern: '^(?:[A-Z]{2}\\d+)$' },
      email: { format: 'email', minLength: 3, maxLength: 40 },
      stars: { exclusiveMinimum: 0, maximum: 10 },
      ratio: { exclusiveMaximum: 1.5 },
      tags: { minItems: 1, items: { maxLength: 3 } },
      channel: { description: 'The channel', enum: ['web', 'app'], examples: ['web'] },
      operator: { readOnly: true },
      days: { description: 'Days to keep it', maximum: 30 },
      old: { deprecated: true },
    });
  });

  test('what is not in the jars is free-form, with a warning that names it', async () => {
    const service = await openDubbo({ specs: [jarWith(without(/Entity|CrudService|Payment\$/))] });
    expect(service.parameters('redeem').properties.coupon).toEqual({ description: 'A Java Coupon.' });
    expect(service.bean('create').additionalProperties).toBe(true);
    expect(service.warnings).toEqual([
      expect.stringMatching(/api.jar: com.acme.CustomerService extends com.acme.CrudService, which is not in/),
      expect.stringContaining('com.acme.model.Entity is not in the definition'),
      expect.stringContaining('com.acme.model.Payment has no implementation'),
      expect.stringContaining('com.other.Coupon is not in the definition'),
    ]);
  });

  test('the wire format records the order of parameters and the types of fields', async () => {
    expect((await openDubbo()).operation('create').wireFormat()).toMatchObject({
      'body.order': '0: com.acme.model.Order',
      'com.acme.model.Order.total': 'java.math.BigDecimal',
      'com.acme.model.Entity.isArchived': 'boolean',
    });
  });
});

describe('where classes come from', () => {
  test('a folder, a Spring Boot jar and a URL give what the jar gives', async () => {
    const booted = jarWith(
      Object.fromEntries(Object.entries(CLASSES).map(([name, bytes]) => [`BOOT-INF/classes/${name}`, bytes])),
    );
    const { url } = await startUpstream(() => ({ body: readFileSync(JAR) }));
    const expected = idsOf(await openDubbo(), '');
    for (const spec of [folderWith(CLASSES), booted, `${url}/orders-api.jar`]) {
      expect(idsOf(await openDubbo({ specs: [spec] }), '')).toEqual(expected);
    }
  });

  const flipped = (bytes, at) => Buffer.from(bytes).fill(bytes[at] ^ 1, at, at + 1);
  const stored = Buffer.from(zipSync(CLASSES, { level: 0 }));

  test.each([
    [
      'a jar that is cut short',
      () => fileWith('api.jar', readFileSync(JAR).subarray(0, 9000)),
      /api.jar: this is no jar, or a damaged one/,
    ],
    ['a page in place of a jar', () => fileWith('api.jar', '<html>Sign in</html>'), /this is no jar/],
    [
      'one changed letter',
      () => fileWith('api.jar', flipped(stored, stored.indexOf('placedAt'))),
      /damaged at com\/acme\/model\/Order.class/,
    ],
    [
      'a damaged class',
      () => jarWith({ 'a/B.class': CLASSES['com/acme/OrderService.class'].subarray(0, 300) }),
      /api.jar!\/a\/B.class: this class file is damaged/,
    ],
    ['sources alone', () => SOURCES, /no compiled class. Add the API jar/],
    ['a jar of data classes', () => jarWith(without(/Service|Billing/)), /no service interface/],
    ['an empty folder', () => folderWith(), /holds no .class/],
    ['other JSON', () => fileWith('api.json', { openapi: '3.0.0' }), /no Dubbo service definition/],
    ['broken JSON', () => fileWith('api.json', '{"canonicalName": '), /api.json: this is not valid JSON/],
  ])('%s is refused clearly', async (_name, spec, message) => {
    const loading = openDubbo({ specs: [spec()] });
    await expect(loading).rejects.toThrow(message);
    await expect(loading).rejects.toBeInstanceOf(SetupError);
  });

  test('the size limit counts what a jar unpacks to, and a false size does not get past it', async () => {
    const bomb = Buffer.from(zipSync({ 'A.class': Buffer.alloc(5_000_000) }));
    const limits = { definitionBytes: 1_000_000 };
    await expect(openDubbo({ specs: [fileWith('api.jar', bomb)], limits })).rejects.toThrow(
      /unpacked.*limits.definitionBytes/,
    );
    bomb.writeUInt32LE(100, bomb.lastIndexOf('PK\x01\x02') + 24);
    await expect(openDubbo({ specs: [fileWith('api.jar', bomb)], limits })).rejects.toThrow(/damaged at A.class/);
  });
});

describe('damaged input', () => {
  const damage = fc.record({
    name: fc.constantFrom(...Object.keys(CLASSES)),
    changes: fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 4 }),
    keep: fc.option(fc.nat(), { freq: 2, nil: undefined }),
  });
  const damaged = (original, { changes, keep }) => {
    const bytes = Buffer.from(original);
    for (const [at, value] of changes) bytes[at % bytes.length] = value;
    return keep % 3 === 0 ? bytes.subarray(0, keep % bytes.length) : bytes;
  };

  test('a class file is read or refused, and nothing else', () => {
    const check = (given) => {
      try {
        expect(readClassFile(damaged(CLASSES[given.name], given)).name).toEqual(expect.any(String));
      } catch (error) {
        expect(error).toBeInstanceOf(MalformedError);
      }
    };
    fc.assert(fc.property(damage, check), { seed: 1, numRuns: 5000 });
  });

  test('a jar with any damage is served or refused, and nothing else', async () => {
    const check = async (given, isInsideClass) => {
      const spec = isInsideClass
        ? jarWith({ ...CLASSES, [given.name]: damaged(CLASSES[given.name], given) })
        : fileWith('api.jar', damaged(readFileSync(JAR), given));
      const service = await openDubbo({ specs: [spec] }).catch(
        (error) => void expect(error).toBeInstanceOf(SetupError),
      );
      for (const { id } of service?.operations ?? [])
        Object.values(service.parameters(id).properties).forEach(service.open);
    };
    await fc.assert(fc.asyncProperty(damage, fc.boolean(), check), { seed: 2, numRuns: 100 });
  });

  test('a source file with any damage gives what it can', () => {
    const source = readFileSync(join(SOURCES, 'com/acme/OrderService.java'));
    const check = (given) => void expect(readSourceFile(damaged(source, given).toString())).toBeInstanceOf(Map);
    fc.assert(fc.property(damage, check), { seed: 3, numRuns: 500 });
  });
});

describe.each(RECORDED)('the service definition of Dubbo $release', (recorded) => {
  const open = (...others) =>
    openDubbo({ specs: [fileWith('orders.json', `\ufeff${definitionIn(recorded)}`), ...others] });

  test('gives the operations of the jar, with the types that it knows', async () => {
    const service = await open();
    expect(idsOf(service, '').sort()).toEqual(idsOf(await openDubbo(), 'OrderService').sort());
    expect(service.warnings).toEqual([]);
    expect(service.bean('create').properties).toMatchObject({
      status: { enum: ['OPEN', 'PAID', 'SHIPPED'] },
      isArchived: { type: 'boolean' },
      placedAt: { format: 'date-time' },
    });
    expect(namesOf(service.open(service.bean('create').properties.lines.items)).sort()).toEqual(['quantity', 'sku']);
    expect(service.operation('cancel').deprecated).toBe(true);
  });

  test('names a nested class as the provider knows it, and calls the version that wrote it', async () => {
    const service = await open();
    const { url, headers } = await service.preview(service.operation('cancel'), { body: {} }, service.options());
    expect(url).toContain('cancel(com.acme.model.Order$Line,int[][])');
    expect(headers).toMatchObject({ version: '1.0.0', group: 'retail' });
    expect(headers).not.toHaveProperty('token');
  });

  test("takes any name for an enum that is listed by its constants' labels", async () => {
    const labelled = definitionIn(recorded).replaceAll('"OPEN"', '"Status.OPEN(code=1)"');
    const service = await openDubbo({ specs: [fileWith('orders.json', labelled)] });
    expect(service.bean('create').properties.status).not.toHaveProperty('enum');
    expect(service.warnings).toEqual([expect.stringContaining('com.acme.model.Status')]);
  });

  test('yields to a jar', async () => {
    const service = await open(JAR);
    expect(service.open(service.operation('create').output()).properties.data.$ref).toContain('Order');
  });
});
