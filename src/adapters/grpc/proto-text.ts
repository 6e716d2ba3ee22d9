import { readFileSync } from 'node:fs';
import { join, resolve, sep } from 'node:path';
import type { CopyHints } from '../../model/advice.js';
import { isProtoFile } from './declaration.js';

const STRING_OR_COMMENT = /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\/\/[^\n]*|\/\*[\s\S]*?(?:\*\/|$)/g;
const STRING_OR_IMPORT =
  /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\bimport(?:\s+(public|weak|option))?\s*(?:"([^"\n]*)"|'([^'\n]*)')\s*;/g;

export interface ImportStatement {
  name: string;
  modifier: string;
  start: number;
  end: number;
}

/** The text with its comments blanked, so that every position stays the same. */
export function withoutComments(text: string): string {
  return text.replace(STRING_OR_COMMENT, (token) => (token.startsWith('/') ? ' '.repeat(token.length) : token));
}

export function importsOf(text: string): ImportStatement[] {
  return [...withoutComments(text).matchAll(STRING_OR_IMPORT)].flatMap((match) => {
    const [statement, modifier = '', doubleQuoted, singleQuoted] = match;
    const name = doubleQuoted ?? singleQuoted;
    return name === undefined ? [] : [{ name, modifier, start: match.index, end: match.index + statement.length }];
  });
}

export function packageOf(text: string): string | undefined {
  return /\bpackage\s+([\w.]+)\s*;/.exec(withoutComments(text))?.[1];
}

export function lineAt(text: string, position: number): number {
  return text.slice(0, position).split('\n').length;
}

/** A copy of `.proto` files must keep the folders from which their imports lead to each other. */
export function copyHints(files: readonly string[]): CopyHints {
  const protos = files.filter(isProtoFile).map((file) => resolve(file));
  const imports = protos.flatMap((file) => [
    ...readFileSync(file, 'utf8').matchAll(/\bimport\s+(?:\w+\s+)?["']([^"'\n]+)/g),
  ]);
  const endings = [...new Set(imports.map(([, name = '']) => sep + join(name)))];
  const roots = protos.flatMap((file) =>
    endings.filter((ending) => file.endsWith(ending)).map((ending) => file.slice(0, -ending.length) || sep),
  );
  return { roots, ignoresAllowRefs: protos.length > 0 };
}

/** `b/c.proto` and `c.proto` of `a/b/c.proto`. */
export function endsOf(path: string): string[] {
  const parts = path.split('/');
  return parts.slice(1).map((_, i) => parts.slice(i + 1).join('/'));
}

const blank = (text: string): string => text.replace(/[^\n]/g, ' ');

/** The full names of the custom options that a file declares. */
export function optionsDeclaredIn(text: string): string[] {
  const scope = packageOf(text);
  const blocks = text.replace(STRING_OR_COMMENT, blank).match(/\bextend\s+[\w.]*Options\s*\{[^}]*/g) ?? [];
  const names = blocks.flatMap((block) => [...block.matchAll(/\b(\w+)\s*=\s*\d/g)].map(([, name = '']) => name));
  return names.map((name) => (scope ? `${scope}.${name}` : name));
}

/** Where the option that starts at `from` ends: at the first `,`, `]` or `;` outside its value. */
function optionEnd(code: string, from: number): number {
  for (let at = from, depth = 0; at < code.length; at++) {
    const character = code.charAt(at);
    if (depth === 0 && ',];'.includes(character)) return at;
    if ('{[<'.includes(character)) depth++;
    else if ('}]>'.includes(character)) depth--;
  }
  return code.length;
}

/** The text with each custom option blanked that is not known. Its length and its number of lines stay the same. */
export function withoutUnknownOptions(text: string, isKnown: (name: string) => boolean): string {
  const code = text.replace(STRING_OR_COMMENT, blank);
  const isUnknownAt = (from: number, to: number): boolean => {
    const name = /^\s*\(\s*\.?([\w.]+)/.exec(code.slice(from, to))?.[1];
    return name !== undefined && !isKnown(name);
  };
  let result = '';
  for (const { 0: opener, index } of code.matchAll(/\boption(?=\s*\()|\[/g)) {
    if (index < result.length) continue;
    result += text.slice(result.length, index);
    // A statement has one option, and a field's brackets have several between commas.
    const kept: string[] = [];
    let end = index + opener.length - 1;
    let gaps = '';
    do {
      const start = end + 1;
      end = optionEnd(code, start);
      if (isUnknownAt(start, end)) gaps += blank(text.slice(start - 1, end));
      else kept.push(text.slice(start, end));
    } while (code[end] === ',');
    const whole = text.slice(index, end + 1);
    result += kept.length === 0 ? blank(whole) : `${opener}${kept.join(',')}${gaps}${text.charAt(end)}`;
  }
  return result + text.slice(result.length);
}
