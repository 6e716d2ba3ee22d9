import { describe, expect, test } from 'vitest';
import { COMMON_SOURCES } from '../../../src/adapters/grpc/common-protos.js';
import { FieldError } from '../../../src/model/errors.js';
import { folderWith } from '../../support/cli.mjs';
import { runBuf, startGrpcServer } from '../../support/grpc-server.mjs';
import { loadProtos, loadService } from '../../support/grpc-service.mjs';
import { KITCHEN, KITCHEN_HANDLERS } from './kitchen.mjs';

async function echoing(Echo = KITCHEN_HANDLERS.Echo, settings = {}, protos = KITCHEN) {
  const server = await startGrpcServer({ protos, handlers: { Echo } });
  return { server, service: await loadService({ target: server.target, specs: server.specs, ...settings }) };
}

const bufEncode = (protos, type, json) =>
  runBuf(
    [
      'convert',
      folderWith({ ...COMMON_SOURCES, ...protos }),
      '--type',
      type,
      '--from',
      '-#format=json',
      '--to',
      '-#format=binpb',
    ],
    JSON.stringify(json),
  );

const EVERYTHING = {
  display_name: 'naïve 🙂',
  small: -2147483648,
  unsigned: 4294967295,
  big: '-9223372036854775808',
  huge: '18446744073709551615',
  zigzag: '-1',
  ratio: 0.1,
  exact: '-Infinity',
  flag: true,
  blob: 'AAH+/w==',
  colour: 'GREEN',
  maybe: 0,
  numbers: [0, -1, 2],
  parts: [{ part_number: 'a', size: { width: 1, height: 2 } }],
  part: JSON.parse('{"__proto__": {"part_number": "odd"}}'),
  by_number: { '-9007199254740993': 'far' },
  nothing: {},
  at: '2025-01-31T09:00:00.000000001Z',
  wait: '-0.500s',
  mask: 'displayName,parts.partNumber',
  extra: { a: [1, null, 'b', { c: false }] },
  anything: null,
  packed: { '@type': 'type.googleapis.com/google.protobuf.Duration', value: '3s' },
  boxed: '0',
  row: [[], {}],
};

test('every kind of field is encoded as buf encodes it, and read back the same', async () => {
  const { server, service } = await echoing(() => server.calls[0].bytes);
  const { body } = await service.call('Echo', EVERYTHING);
  expect(JSON.stringify(body.value)).toBe(JSON.stringify(EVERYTHING));
  const oracle = await echoing(() => bufEncode(KITCHEN, 'lab.v1.Sink', EVERYTHING));
  expect(JSON.stringify((await oracle.service.call('Echo', {})).body.value)).toBe(JSON.stringify(EVERYTHING));
});

test('lenient spellings reach the server as the same values', async () => {
  const { server, service } = await echoing();
  const cases = [
    [{ wait: '5m' }, { wait: { seconds: '300' } }],
    [{ wait: '1h30m' }, { wait: { seconds: '5400' } }],
    [{ wait: '1.5 S' }, { wait: { seconds: '1', nanos: 5e8 } }],
    [{ wait: '250ms' }, { wait: { nanos: 25e7 } }],
    [
      { mask: 'display_name, child.byNumber,line_1,part.`myKey`' },
      { mask: { paths: ['display_name', 'child.by_number', 'line_1', 'part.`myKey`'] } },
    ],
    [{ at: '1970-01-01t02:00:01+02:00' }, { at: { seconds: '1' } }],
    [{ displayName: 'x', child: null }, { display_name: 'x' }],
    [
      { huge: 2n ** 64n - 1n, colour: 1 },
      { huge: '18446744073709551615', colour: 'RED' },
    ],
    [{ blob: '-_8' }, { blob: Buffer.from([251, 255]) }],
    [{ packed: { '@type': 'lab.common.Size', width: 1 } }, { packed: server.pack('lab.common.Size', { width: 1 }) }],
    [
      { packed: { '@type': 'x/nobody.Knows', value: 'CAE=' } },
      { packed: { type_url: 'x/nobody.Knows', value: Buffer.from([8, 1]) } },
    ],
  ];
  for (const [given, expected] of cases) {
    await service.call('Echo', given);
    expect(server.calls.at(-1).request).toEqual(expected);
  }
});

test('a value that does not fit is refused at its path, never wrapped or dropped', async () => {
  const { server, service } = await echoing();
  const cases = [
    [{ small: 2 ** 31 }, ['small'], 'to 2147483647'],
    [{ small: 1.5 }, ['small'], 'an integer'],
    [{ unsigned: -1 }, ['unsigned'], 'from 0'],
    [{ huge: '-1' }, ['huge'], 'from 0'],
    [{ big: 2n ** 63n }, ['big'], 'to 9223372036854775807'],
    [{ ratio: 1e39 }, ['ratio'], '3.4e+38'],
    [{ colour: 'GREN' }, ['colour'], 'Did you mean GREEN?'],
    [{ blob: 'not base64!' }, ['blob'], 'base64'],
    [{ parts: [{}, { size: { widht: 1 } }] }, ['parts', 1, 'size', 'widht'], 'Did you mean width?'],
    [{ numbers: [null] }, ['numbers', 0], 'got null'],
    [{ by_number: { one: 'x' } }, ['by_number', 'one'], 'as a key'],
    [{ text: '', piece: {} }, ['piece'], 'excludes text'],
    [{ display_name: 'a', displayName: 'b' }, ['displayName'], 'also given'],
    [{ wait: '5' }, ['wait'], '"5m"'],
    [{ wait: '5seconds' }, ['wait'], '"5m"'],
    [{ wait: '9999999d' }, ['wait'], '10,000 years'],
    [{ at: '2025-02-30T00:00:00Z' }, ['at'], 'date and time'],
    [{ at: '2025-02-01T00:00:00' }, ['at'], 'zone'],
    [{ extra: { id: 2n ** 60n + 1n } }, ['extra', 'id'], 'as a string'],
    [{ packed: { width: 1 } }, ['packed'], '"@type"'],
    [{ packed: { '@type': 'nobody.Knows', a: 1 } }, ['packed'], 'no type nobody.Knows'],
  ];
  for (const [given, path, message] of cases) {
    const error = await service.call('Echo', given).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(FieldError);
    expect(error).toMatchObject({ path: ['body', ...path], message: expect.stringContaining(message) });
  }
  expect(server.calls).toEqual([]);
});

describe('a reply', () => {
  test('shows zero values, but not unset fields that have presence', async () => {
    const { service } = await echoing();
    expect((await service.call('Echo', {})).body.value).toEqual({
      ...{ display_name: '', small: 0, unsigned: 0, big: '0', huge: '0', zigzag: '0', ratio: 0, exact: 0, flag: false },
      ...{ blob: '', colour: 'COLOUR_UNSPECIFIED', numbers: [], parts: [], part: {}, by_number: {} },
    });
  });

  test('is shown even where ProtoJSON cannot express it', async () => {
    const { service } = await echoing(() => ({
      colour: 7,
      at: { seconds: '999999999999999' },
      mask: { paths: ['line_1'] },
      anything: {},
      packed: { type_url: 'x/lab.common.Size', value: Buffer.from([0xff]) },
    }));
    expect((await service.call('Echo', {})).body.value).toMatchObject({
      colour: 7,
      at: { seconds: '999999999999999', nanos: 0 },
      mask: { paths: ['line_1'] },
      anything: null,
      packed: { '@type': 'x/lab.common.Size', value: '/w==' },
    });
  });

  test('that is no message, or nests too deeply, is a clear error', async () => {
    const replies = [Buffer.from([0x0a, 0x7f]), { child: { child: { child: { child: {} } } } }];
    const { service } = await echoing(() => replies.shift(), { limits: { valueDepth: 3 } });
    await expect(service.call('Echo', {})).rejects.toThrow('not a valid lab.v1.Sink');
    await expect(service.call('Echo', {})).rejects.toThrow('limits.valueDepth');
  });
});

test('proto2 sends zeros that are set, demands required fields, and shows groups and extensions', async () => {
  const protos = {
    'old.proto': `syntax = "proto2"; package old;
      message Note { required int32 id = 1; optional group Inner = 2 { optional string text = 3; } extensions 100 to 200; }
      extend Note { optional string tag = 100; }
      service Notes { rpc Echo(Note) returns (Note); }`,
  };
  const reply = bufEncode(protos, 'old.Note', { id: 0, inner: { text: 'a' }, '[old.tag]': 'b' });
  const replies = [reply, Buffer.alloc(0)];
  const { server, service } = await echoing(() => replies.shift(), {}, protos);
  expect((await service.call('Echo', { id: 0, inner: { text: 'a' } })).body.value).toEqual({
    id: 0,
    inner: { text: 'a' },
    '[old.tag]': 'b',
  });
  expect([...server.calls[0].bytes]).toEqual([8, 0, 19, 26, 1, 97, 20]);
  expect((await service.call('Echo', { id: 1 })).body.value).toEqual({});
  await expect(service.call('Echo', {})).rejects.toMatchObject({ path: ['body', 'id'] });
});

test('editions decide presence field by field', async () => {
  const service = await loadProtos({
    'new.proto': `edition = "2023"; package modern;
      message Note {
        int32 kept = 1;
        int32 plain = 2 [features.field_presence = IMPLICIT];
        int32 id = 3 [features.field_presence = LEGACY_REQUIRED];
      }
      service Notes { rpc Echo(Note) returns (Note); }`,
  });
  expect(service.bodySchema('Echo').required).toEqual(['id']);
  const { body } = await service.preview(
    service.operation('Echo'),
    { body: { kept: 0, plain: 0, id: 0 } },
    service.options(),
  );
  expect(body).toBe('{"kept":0,"id":0}');
  expect(service.warnings).toEqual([]);
});

test('a quoted integer may have an exponent, and RFC 3339 has no hour 24', async () => {
  const { service } = await echoing();
  expect((await service.call('Echo', { small: '1e2', big: '-3.0' })).body.value).toMatchObject({
    small: 100,
    big: '-3',
  });
  for (const body of [{ small: '1e10' }, { big: '1.5' }, { at: '2025-01-31T24:00:00Z' }]) {
    await expect(service.call('Echo', body)).rejects.toMatchObject({ path: ['body', ...Object.keys(body)] });
  }
});
