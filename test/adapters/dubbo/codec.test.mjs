import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { readResponse } from '../../../src/adapters/dubbo/dubbo2/bodies.js';
import { FrameReader } from '../../../src/adapters/dubbo/dubbo2/frames.js';
import { HessianReader } from '../../../src/adapters/dubbo/hessian/reader.js';
import { HessianList, HessianMap } from '../../../src/adapters/dubbo/hessian/values.js';
import { writeHessian } from '../../../src/adapters/dubbo/hessian/writer.js';
import { ClassPath } from '../../../src/adapters/dubbo/java/class-path.js';
import { DataTypes } from '../../../src/adapters/dubbo/types/data-types.js';
import { ValueReader } from '../../../src/adapters/dubbo/types/read-value.js';
import { Rpc2McpError } from '../../../src/model/errors.js';
import { DEFAULT_LIMITS } from '../../../src/model/service-settings.js';
import { MalformedError } from '../../../src/wire/byte-reader.js';
import { decode, encode, long } from '../../support/dubbo-wire.mjs';
import { RECORDED } from './support.mjs';

const toJson = (value, limits = DEFAULT_LIMITS) => new ValueReader(new DataTypes(new ClassPath()), limits).read(value);
const read = (bytes, limits = DEFAULT_LIMITS) =>
  toJson(new HessianReader(Buffer.from(bytes, 'latin1'), limits).read(), limits);

function toHessian(value) {
  if (Array.isArray(value)) return new HessianList(value.map(toHessian));
  if (value === null || typeof value !== 'object') return value;
  return new HessianMap(new Map(Object.entries(value).map(([key, each]) => [key, toHessian(each)])));
}

const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(fc.constant(null), fc.boolean(), fc.integer(), fc.string({ unit: 'binary', maxLength: 40 })),
    fc.integer({ min: -300_000, max: 300_000 }).map((whole) => whole / 8),
    fc.array(tie('json'), { maxLength: 9 }),
    fc.dictionary(fc.stringMatching(/^[a-z]{1,4}$/), tie('json'), { noNullPrototype: true }),
  ),
}));

describe('Hessian', () => {
  test('an independent codec reads what is written, and writes what is read', () => {
    const check = (value) => {
      expect(decode(writeHessian(Buffer.alloc(0), [toHessian(value)]))).toEqual([value]);
      expect(read(encode(value))).toEqual(value);
    };
    fc.assert(fc.property(json, check), { seed: 1, numRuns: 300 });
  });

  test('a long of any width is exact, and quoted beyond 2^53', () => {
    const longs = fc
      .integer({ min: 1, max: 64 })
      .chain((bits) => fc.bigInt(-(2n ** BigInt(bits - 1)), 2n ** BigInt(bits - 1) - 1n));
    const check = (value) => {
      expect(read(encode(long(String(value))))).toBe(
        Number.isSafeInteger(Number(value)) ? Number(value) : String(value),
      );
    };
    fc.assert(fc.property(longs, check), { seed: 2, numRuns: 500 });
  });

  test.each([0, 31, 32, 1023, 1024, 32_767, 32_768, 70_000])(
    'text and bytes of length %i are cut into chunks and joined',
    (length) => {
      const [text, bytes] = [`${'a'.repeat(length)}😀é`, Buffer.alloc(length, 7)];
      expect(decode(writeHessian(Buffer.alloc(0), [text, bytes]))).toEqual([text, bytes]);
      expect(read(encode([text, bytes]))).toEqual([text, bytes.toString('base64')]);
    },
  );

  test.each([
    ['lists of open length', 'W\x91U\x04[int\x92ZZ', [1, [2]]],
    ['a date in minutes', 'K\x00\xe3\x83\x8f', '1998-05-08T09:51:00Z'],
    ['a date too large for JavaScript', 'J\x7f\xff\xff\xff\xff\xff\xff\xff', '9223372036854775807'],
    ['a number that JSON lacks', 'D\x7f\xf0\0\0\0\0\0\0', 'Infinity'],
    ['four-byte UTF-8, as Go writes it', '\x02\xf0\x9f\x98\x80', '😀'],
    ['keys that are no text', 'H\x91TF\x92Z', { 1: true, false: 2 }],
    ['a value used twice', 'zH\x01a\x91ZQ\x91', [{ a: 1 }, { a: 1 }]],
    ['a cycle', 'H\x04selfQ\x90Z', { self: null }],
    ['a field that a subclass declares again', 'C\x03a.B\x92\x02id\x02id`\x91N', { id: 1 }],
  ])('%s', (_name, bytes, expected) => {
    expect(read(bytes)).toEqual(expected);
  });

  test('a key such as __proto__ stays data', () => {
    expect(JSON.stringify(read('H\x09__proto__H\x01a\x91ZZ'))).toBe('{"__proto__":{"a":1}}');
  });

  test('`class` is dropped where it names a class, and kept where it is data', () => {
    expect(read(encode([{ class: 'com.acme.Seat', row: 1 }, { class: 'economy' }]))).toEqual([
      { row: 1 },
      { class: 'economy' },
    ]);
  });

  test('deep nesting, a false length and references that multiply are all refused', () => {
    expect(() => read('y'.repeat(100_000))).toThrow(/limits.valueDepth/);
    expect(() => read('XI\x7f\xff\xff\xff')).toThrow(MalformedError);
    // Each list holds the one before it twice, which gives 2^40 values in 250 bytes.
    const doubling = Array.from({ length: 40 }, (_, index) => `z${`Q${String.fromCharCode(0x91 + index)}`.repeat(2)}`);
    expect(() => read(`W${'x'}${doubling.join('')}Z`, { ...DEFAULT_LIMITS, replyBytes: 100_000 })).toThrow(
      /limits.replyBytes/,
    );
  });
});

describe('frames', () => {
  const FRAMES = RECORDED.flatMap(({ calls, failures }) => [
    ...Object.values(calls).map(({ response }) => response),
    ...Object.values(failures),
  ]).map((frame) => Buffer.from(frame, 'base64'));
  const someFrames = fc.array(fc.constantFrom(...FRAMES), { minLength: 1, maxLength: 5 });
  const cuts = fc.array(fc.nat(), { maxLength: 30 });

  function readAll(bytes, at, maxBodyBytes) {
    const reader = new FrameReader(maxBodyBytes);
    const ends = [...at.map((cut) => cut % bytes.length), 1, 15, 16, bytes.length].sort((a, b) => a - b);
    return ends.flatMap((end, index) => [...reader.read(bytes.subarray(ends[index - 1] ?? 0, end))]);
  }

  test('are found however the bytes are split, and one that is too large spoils no other', () => {
    const check = (frames, at, limit) => {
      const bodies = readAll(Buffer.concat(frames), at, limit).map(({ body }) => body?.toString('hex'));
      expect(bodies).toEqual(
        frames.map((frame) => (frame.length - 16 <= limit ? frame.toString('hex', 16) : undefined)),
      );
    };
    fc.assert(fc.property(someFrames, cuts, fc.constantFrom(0, 200, 1e6), check), { seed: 3, numRuns: 300 });
  });

  test('damaged ones are read or refused, and nothing else', () => {
    const changes = fc.array(fc.tuple(fc.oneof(fc.nat(20), fc.nat()), fc.nat(255)), { minLength: 1, maxLength: 5 });
    const check = (frames, at, damage) => {
      const bytes = Buffer.concat(frames);
      for (const [place, value] of damage) bytes[place % bytes.length] = value;
      try {
        for (const frame of readAll(bytes, at, 1e6))
          JSON.stringify(toJson(readResponse(frame, 'provider', DEFAULT_LIMITS).value ?? null));
      } catch (error) {
        expect(error instanceof MalformedError || error instanceof Rpc2McpError, error.stack).toBe(true);
      }
    };
    fc.assert(fc.property(someFrames, cuts, changes, check), { seed: 4, numRuns: 2000 });
  });
});
