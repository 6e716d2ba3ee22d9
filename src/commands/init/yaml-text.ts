import { escapeVariables } from '../../mapping/placeholders.js';
import type { DraftText } from '../../model/advice.js';
import { oneLine } from '../wording.js';

const PLAIN = /^[A-Za-z_][\w./-]*$/;
const KEYWORD = /^(true|false|null|yes|no|on|off|y|n)$/i;

/** A key, or a value in which `${NAME}` is meant. It is safe in block and flow style alike. */
export function quoted(text: string): string {
  if (PLAIN.test(text) && !KEYWORD.test(text)) return text;
  return JSON.stringify(text).replace(
    /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** A value that stays text: `${NAME}` in it reads no variable. */
export function scalar(text: string): string {
  return quoted(escapeVariables(text));
}

export function list(texts: readonly string[]): string {
  return `[${texts.map(scalar).join(', ')}]`;
}

export function indented(lines: readonly string[]): string[] {
  return lines.map((line) => line && `  ${line}`);
}

/** Prose for the reader. */
export function remark(text: string): string {
  return `## ${oneLine(text)}`;
}

/** Keys that take effect once the reader removes the leading `# `. */
export function suggestion(why: string, lines: readonly string[]): string[] {
  return [remark(why), ...lines.map((line) => `# ${line}`)];
}

export function variableName(...parts: string[]): string {
  return parts.join('_').replace(/\W+/g, '_').toUpperCase();
}

/** As a config has it, with `${NAME}` for a variable. */
export function draftText(text: DraftText, service: string): string {
  if (typeof text === 'string') return escapeVariables(text);
  const { before = '', variable, fallback, isWholeName } = text;
  const name =
    isWholeName || variable.toLowerCase().startsWith(`${service}_`)
      ? variableName(variable)
      : variableName(service, variable);
  return `${before}\${${name}${fallback === undefined ? '' : `:-${fallback}`}}`;
}

export function variable(...parts: string[]): string {
  return `"\${${variableName(...parts)}}"`;
}
