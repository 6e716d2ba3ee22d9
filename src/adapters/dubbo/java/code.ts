// What the code of a getter or a constructor does, from its instructions as in chapter 6 of the JVM specification.
import type { ByteReader } from '../../../wire/byte-reader.js';
import type { ConstantPool } from './constant-pool.js';
import type { InitialValue, JavaCode } from './java-class.js';

const TABLE_SWITCH = 0xaa;
const LOOKUP_SWITCH = 0xab;
const PUSH_BYTE = 0x10;
const PUSH_SHORT = 0x11;
const FIRST_LOAD_CONSTANT = 0x12;
const LAST_LOAD_CONSTANT = 0x14;
const LOAD_THIS = 0x2a;
const GET_STATIC = 0xb2;
const GET_FIELD = 0xb4;
const PUT_FIELD = 0xb5;
const NEW = 0xbb;
const FIRST_INVOKE = 0xb6;
const LAST_INVOKE = 0xb9;
const THROW = 0xbf;
const WIDE = 0xc4;
const INCREMENT = 0x84;

/** What the first opcodes push: null, and the smallest ints, longs, floats and doubles. */
const SMALL_CONSTANTS = [undefined, null, -1, 0, 1, 2, 3, 4, 5, 0, 1, 0, 1, 2, 0, 1];

/** `aload_0`, `getfield` with its operand, and a return. */
const PLAIN_GETTER_BYTES = 5;

/** The bytes that follow each range of opcodes. All others have none, apart from the switches and `wide`. */
const OPERANDS: [first: number, last: number, bytes: number][] = [
  [0x10, 0x10, 1],
  [0x11, 0x11, 2],
  [0x12, 0x12, 1],
  [0x13, 0x14, 2],
  [0x15, 0x19, 1],
  [0x36, 0x3a, 1],
  [0x84, 0x84, 2],
  [0x99, 0xa8, 2],
  [0xa9, 0xa9, 1],
  [0xb2, 0xb8, 2],
  [0xb9, 0xba, 4],
  [0xbb, 0xbb, 2],
  [0xbc, 0xbc, 1],
  [0xbd, 0xbd, 2],
  [0xc0, 0xc1, 2],
  [0xc5, 0xc5, 3],
  [0xc6, 0xc7, 2],
  [0xc8, 0xc9, 4],
];
const OPERAND_BYTES = new Uint8Array(256);
for (const [first, last, bytes] of OPERANDS) OPERAND_BYTES.fill(bytes, first, last + 1);

function skipSwitch(opcode: number, code: ByteReader): void {
  // Padding to a multiple of four, and the default target.
  code.skip((-code.at & 3) + 4);
  const first = code.int32();
  code.skip(Math.max(0, opcode === LOOKUP_SWITCH ? first * 8 : (code.int32() - first + 1) * 4));
}

interface Instruction {
  opcode: number;
  /** The first, as an unsigned number of one or two bytes. */
  operand: number;
}

/** Without the switches and the `wide` ones, which nothing here asks about. */
function instructionsOf(code: ByteReader): Instruction[] {
  const instructions: Instruction[] = [];
  while (code.left > 0) {
    const opcode = code.uint8();
    if (opcode === TABLE_SWITCH || opcode === LOOKUP_SWITCH) skipSwitch(opcode, code);
    else if (opcode === WIDE) code.skip(code.uint8() === INCREMENT ? 4 : 2);
    else {
      const size = OPERAND_BYTES[opcode] ?? 0;
      const at = code.skip(size);
      instructions.push({ opcode, operand: size && code.bytes.readUIntBE(at, Math.min(size, 2)) });
    }
  }
  return instructions;
}

const isInvoke = ({ opcode }: Instruction): boolean => opcode >= FIRST_INVOKE && opcode <= LAST_INVOKE;

/** The value that these instructions push, where that is plain to see. */
function initialValueOf(pushes: readonly Instruction[], pool: ConstantPool): InitialValue {
  const memberOf = ({ operand }: Instruction): string => pool.memberName(operand);
  // Boxing changes nothing.
  const [first, ...rest] = pushes.filter((each) => !isInvoke(each) || memberOf(each) !== 'valueOf');
  // The rest of `new X()` is a `dup` and the call of the constructor.
  if (first?.opcode === NEW && rest.length === 2) return { kind: 'new' };
  if (!first || rest.length > 0) return { kind: 'unknown' };
  const { opcode, operand } = first;
  if (opcode === GET_STATIC) return { kind: 'static', name: memberOf(first) };
  let value: string | number | null | undefined = SMALL_CONSTANTS[opcode];
  if (opcode === PUSH_BYTE) value = (operand << 24) >> 24;
  else if (opcode === PUSH_SHORT) value = (operand << 16) >> 16;
  else if (opcode >= FIRST_LOAD_CONSTANT && opcode <= LAST_LOAD_CONSTANT) value = pool.literal(operand);
  return value === undefined ? { kind: 'unknown' } : { kind: 'literal', value };
}

export function readCode(code: ByteReader, pool: ConstantPool): JavaCode {
  const size = code.left;
  const instructions = instructionsOf(code);
  const [reads, calls]: [string[], string[]] = [[], []];
  const writes = new Map<string, InitialValue>();
  /** Where the value starts that the next `putfield` stores. */
  let start = 0;
  for (const [at, instruction] of instructions.entries()) {
    const { opcode, operand } = instruction;
    if (opcode === LOAD_THIS) start = at + 1;
    else if (opcode === GET_FIELD) reads.push(pool.memberName(operand));
    else if (isInvoke(instruction)) calls.push(pool.memberName(operand));
    else if (opcode === PUT_FIELD) {
      writes.set(pool.memberName(operand), initialValueOf(instructions.slice(start, at), pool));
      start = at;
    }
  }
  const throws = instructions.some(({ opcode }) => opcode === THROW);
  return { reads, writes, calls, throws, returnedField: size === PLAIN_GETTER_BYTES ? reads[0] : undefined };
}
