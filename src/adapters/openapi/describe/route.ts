// Generators copy a router's own syntax into the keys under `paths`. This turns such a key into a plain template.
import { escapeRegExp } from '../../../model/patterns.js';

/** A variable of a plain template. */
export const VARIABLE = /\{([^{}]+)\}/g;

export interface PathVariable {
  name: string;
  /** As the path has it, without braces. A definition may use this as the parameter's name. */
  written: string;
  /** Its segment is left out when it has no value. */
  isOptional?: boolean;
  /** A regular expression for its whole value, where the route lets that hold slashes. */
  segments?: string | undefined;
}

export interface ParsedKey {
  /** The path and any query, in which each variable is `{name}`. */
  template: string;
  variables: PathVariable[];
}

export const ANY_SEGMENTS = '.+';

/** A regular expression inside the braces may have braces of its own, as in `{year:\d{4}}`. */
const IN_BRACES = /\{((?:[^{}]|\{[^{}]*\})+)\}/;
/** `:id`, `:id?`, `:id(\d+)` and `*rest` of Express, Rails and Gin; `<int:id>` of Flask and Django. */
const UNBRACED = /(?<=[/.-])[:*]\w+(?:\([^()]*\))?(?:[?*+](?=\/|$))?|<(?:\w+:)?\w+>/;
const PLACEHOLDER = new RegExp(`${IN_BRACES.source}|${UNBRACED.source}`, 'g');

/** Whether every value that fits has a slash between its parts, as `farms/[^/]+` demands. */
export function demandsSlashes(pattern: string): boolean {
  const literal = pattern.replace(/\[(?:\\.|[^\]\\])*\]/g, '_').replace(/^\/(.*)\/[a-z]*$/, '$1');
  const mandatory = literal.replace(/\([^()]*\)(?:[?*]|\{0)|\/[?*]/g, '').replaceAll('(?:', '(');
  // A colon marks a URL or an Amazon resource name. Those travel as one escaped segment.
  return (
    !mandatory.includes(':') &&
    mandatory
      .replace(/\([^()]*\)/g, withoutBars)
      .split('|')
      .every(hasSlash)
  );
}

const hasSlash = (text: string): boolean => text.includes('/');
const withoutBars = (group: string): string => (group.split('|').every(hasSlash) ? '/' : '_');

/** What follows the name: `:REGEX` or `:converter` in most routers, and `=farms/*` in google/api/http.proto. */
function segmentsOf(name: string, mark: string, rule: string): string | undefined {
  if (mark === '=') {
    const wildcards: Readonly<Record<string, string>> = { '*': '[^/]+', '**': ANY_SEGMENTS };
    const parts = rule.split('/').map((part) => (part.startsWith('*') && wildcards[part]) || escapeRegExp(part));
    return /\/|\*\*/.test(rule) ? parts.join('/') : undefined;
  }
  if (/^(?:path|\(?\.\*\)?)$/.test(rule)) return ANY_SEGMENTS;
  // Spring writes `{email:.+}` only to keep the dots of one segment, so here the name must speak of a path too.
  if (rule === '.+' && /path|key|rest|ur[il]|resource/i.test(name)) return ANY_SEGMENTS;
  return demandsSlashes(rule) ? rule : undefined;
}

function braced(written: string, declared: ReadonlySet<string>): PathVariable {
  if (/^[\w-]+$/.test(written)) return { name: written, written };
  const [, before = '', name = written, after = '', mark = '', rule = ''] =
    /^\{?\s*(\+|\*{1,2})?([^:=?{}]+?)(\+|\*|\?|\.{3})?\s*(?:([:=])\s*(.*?))?\}?$/s.exec(written) ?? [];
  const isGreedy = before !== '' || after === '+' || after === '...';
  const isOwnName = mark !== '' && declared.has(written) && !/[{}?]/.test(written);
  // ASP.NET writes an optional variable with a constraint as `{id:int?}`.
  const isOptional = after === '?' || (mark === ':' && /^[\w:(),]+\?$/.test(rule));
  return {
    name: isOwnName ? written : name,
    written,
    isOptional,
    segments: isGreedy ? ANY_SEGMENTS : segmentsOf(name, mark, rule),
  };
}

function unbraced(written: string): PathVariable {
  const [, before, name = written, rule = '', after] =
    /^<?([:*]|\w+:)?(\w+)(?:\((.*)\))?([?*+])?>?$/.exec(written) ?? [];
  const isGreedy = before === '*' || before === 'path:' || after === '*' || after === '+';
  return { name, written, isOptional: after === '?', segments: isGreedy ? ANY_SEGMENTS : segmentsOf(name, ':', rule) };
}

/** The other names that a mapping may have for a variable: its whole text, with or without an outer `+` or `*`. */
export function aliasesOf({ name, written }: PathVariable): string[] {
  return [...new Set([written, written.replace(/^[+*]|[+*]$/g, '')])].filter((alias) => alias !== name);
}

/** `declared` are the names of the path parameters. A form without braces is a variable only if it names one. */
export function parseKey(key: string, declared: ReadonlySet<string>): ParsedKey {
  const variables: PathVariable[] = [];
  const toPlain = (text: string, inside?: string): string => {
    const variable = inside === undefined ? unbraced(text) : braced(inside, declared);
    if (inside === undefined && (!declared.has(variable.name) || key.includes(`{${variable.name}}`))) return text;
    variables.push(variable);
    return `{${variable.name}}`;
  };
  // `{?a,b}` repeats the query parameters. A fragment only tells two operations on one path apart,
  // but a `#` with more of the path after it is no fragment.
  const template = key.replace(/\{[?&][^{}]*\}|#(?!.*\/\{).*/gs, '').replace(PLACEHOLDER, toPlain);
  return { template, variables };
}
