import type * as JmesPath from '@jmespath-community/jmespath';
import { SetupError } from '../model/errors.js';

// Comparisons that JMESPath reads otherwise than people who know other languages write them.

type Token = ReturnType<typeof JmesPath.tokenize>[number];

const EQUALITIES = ['EQ', 'NE'];
const ORDERINGS = ['GT', 'GTE', 'LT', 'LTE'];
const TEXT_TESTS = ['contains', 'starts_with', 'ends_with'];
const BARE_LITERAL = /^(?:-?\d+(?:\.\d+)?|true|false|null)(?![\w.[(])/;

const isOf = (token: Token | undefined, ...types: string[]): boolean => types.includes(token?.type ?? '');

/** JMESPath reads `== true` as a field and refuses `== 0`. Their meaning is certain, so they are mended. */
export function mendComparisons(source: string, tokens: readonly Token[], warn: (message: string) => void): string {
  return tokens.reduceRight((mended, { start }, index) => {
    const literal = isOf(tokens[index - 1], ...EQUALITIES, ...ORDERINGS) && BARE_LITERAL.exec(source.slice(start))?.[0];
    if (!literal) return mended;
    warn(`in JMESPath a literal needs backticks. ${literal} is read as \`${literal}\`; write it so.`);
    return `${mended.slice(0, start)}\`${literal}\`${mended.slice(start + literal.length)}`;
  }, source);
}

/** The function whose arguments hold this token, and which of them it is part of. */
function argumentAt(tokens: readonly Token[], index: number): { name: string; position: number } {
  let [depth, position] = [0, 0];
  for (let at = index - 1; at > 0; at--) {
    const token = tokens[at];
    if (isOf(token, 'Rparen', 'Rbracket', 'Rbrace')) depth++;
    else if (isOf(token, 'Comma') && depth === 0) position++;
    else if (isOf(token, 'Lparen', 'Lbracket', 'Lbrace', 'Filter') && depth > 0) depth--;
    else if (isOf(token, 'Lparen')) return { name: String(tokens[at - 1]?.value), position };
    else if (isOf(token, 'Lbrace', 'Filter')) break;
    // What stands in a list stands for that argument.
    else if (isOf(token, 'Lbracket')) position = 1;
  }
  return { name: '', position };
}

/** Whether a lone name is in double quotes or capitals, at a place where text was most likely meant. */
function isFieldForText(tokens: readonly Token[], index: number): boolean {
  const [before, token, after, other] = [-1, 0, 1, 2].map((offset) => tokens[index + offset]);
  const isQuoted = isOf(token, 'QuotedIdentifier');
  const isCapitals = isOf(token, 'UnquotedIdentifier') && /^[A-Z][A-Z\d_]*$/.test(String(token?.value));
  if (!isQuoted && !isCapitals) return false;
  if (isOf(before, 'Dot') || isOf(after, 'Dot', 'Lbracket', 'Filter', 'Flatten', 'Colon')) return false;
  if (isOf(before, ...EQUALITIES)) {
    // As in `'ok' == "x-state"`, where the text is on the left.
    return !isOf(tokens[index - 2], 'Literal');
  }
  if (!isQuoted) return false;
  if (isOf(before, ...ORDERINGS)) return /^-?\d/.test(String(token?.value));
  // As in `"ERROR" != status`. A name that needs its quotes is a field.
  if (isOf(after, ...EQUALITIES))
    return (
      /^[A-Za-z_]\w*$/.test(String(token?.value)) &&
      isOf(other, 'UnquotedIdentifier') &&
      !BARE_LITERAL.test(String(other?.value))
    );
  const { name, position } = argumentAt(tokens, index);
  return TEXT_TESTS.includes(name) && position > 0 && isOf(after, 'Rparen', 'Rbracket', 'Comma');
}

/** `status != "ERROR"` compares with a field that is never there, and so always holds. */
export function refuseFieldForText(tokens: readonly Token[], key: string, place: string): void {
  const token = tokens.find((_token, index) => isFieldForText(tokens, index));
  if (!token) return;
  const name = String(token.value);
  throw new SetupError(`${key} compares with a field named ${name}`, {
    place,
    remedy: `For text, write '${name}' in single quotes. If the field is meant, write @.${JSON.stringify(name)}.`,
  });
}
