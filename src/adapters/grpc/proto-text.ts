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
