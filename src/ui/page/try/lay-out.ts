// Bodies travel on one line. These add white space for the eye, and change nothing else.

const JSON_PIECE = /"(?:[^"\\]|\\.)*"|\{\}|\[\]|[{}[\],:]|\s+/g;
/** An object or list that holds no other. It goes on one line if it is short. */
const INNERMOST = /([{[])\n((?:.*[^{[\n]\n){1,8}?) *([}\]])/g;
const MAX_ONE_LINE = 44;

const newLine = (depth: number): string => `\n${'  '.repeat(Math.max(0, depth))}`;

/** It works on the text, since reading a long number would lose digits. Gives `undefined` for what is not JSON. */
export function layOutJson(text: string): string | undefined {
  try {
    JSON.parse(text);
  } catch {
    return undefined;
  }
  let depth = 0;
  const opened = text.replace(JSON_PIECE, (piece) => {
    if (piece === '{' || piece === '[') return piece + newLine(++depth);
    if (piece === '}' || piece === ']') return newLine(--depth) + piece;
    if (piece === ',') return piece + newLine(depth);
    return piece === ':' ? ': ' : piece.trim();
  });
  return opened.replace(INNERMOST, (whole, open: string, inside: string, close: string) => {
    const line = open + inside.trim().replace(/\n */g, ' ') + close;
    return line.length <= MAX_ONE_LINE ? line : whole;
  });
}

/** Puts each element of one line of markup on a line of its own. Other text stays as it is. */
export function layOutMarkup(text: string): string {
  if (!/^(<\?.*?\?>\s*)?<.*>$/.test(text)) return text;
  let depth = 0;
  const lines = text.split(/(?<=>)\s*(?=<)/).map((piece) => {
    if (piece.startsWith('</')) return newLine(--depth) + piece;
    const opens = /^<[^?!][^<]*>$/.test(piece) && !piece.endsWith('/>');
    return newLine(opens ? depth++ : depth) + piece;
  });
  return lines.join('').trimStart();
}
