import { SetupError } from '../model/errors.js';

// Text with blanks to fill: `${NAME}` from the environment, and `{name}` from a call's arguments.

export interface Environment {
  variables: Readonly<Record<string, string | undefined>>;
  /** A command that calls nothing leaves an unset `${NAME}` as it is. */
  needsSecrets: boolean;
}

export const REFERENCE = /\$(\$?)\{([A-Za-z_]\w*)(?::-([^}]*))?\}/g;

/** Expands `${NAME}` and `${NAME:-fallback}`. `$${NAME}` stands for the text `${NAME}`. */
export function expandVariables(text: string, { variables, needsSecrets }: Environment, place: string): string {
  return text.replace(REFERENCE, (reference, escaped: string, name: string, fallback: string | undefined) => {
    if (escaped) return reference.slice(1);
    const set = Object.hasOwn(variables, name) ? variables[name] : undefined;
    const value = fallback === undefined ? set : set || fallback;
    if (value !== undefined || !needsSecrets) return value ?? reference;
    throw new SetupError(`the environment variable ${name} is not set`, {
      place,
      remedy: `Set it, or give a fallback as \${${name}:-value}.`,
    });
  });
}

/** The variables that a text reads, each with the value that `expandVariables` puts in, if there is one. */
export function variablesIn(text: string, { variables }: Environment): [name: string, value: string | undefined][] {
  return [...text.matchAll(REFERENCE)]
    .filter(([, escaped]) => !escaped)
    .map(([, , name = '', fallback]) => [name, (Object.hasOwn(variables, name) && variables[name]) || fallback]);
}

/** Text that stays as it is in a config or a mapping: `${NAME}` in it reads no variable. */
export function escapeVariables(text: string): string {
  return text.replace(/\$\{[A-Za-z_]\w*(?::-[^}]*)?\}/g, '$$$&');
}

export function isUnexpanded(text: string): boolean {
  return /\$\{[A-Za-z_]\w*\}/.test(text);
}

const PLACEHOLDER = /\{(\+?)([A-Za-z_]\w*)\}/g;

export function placeholdersOf(template: string): string[] {
  return [...template.matchAll(PLACEHOLDER)].map(([, , name = '']) => name);
}

/** Fills `{name}` in one pass, so that a value is never read as a placeholder. */
export function fillTemplate(template: string, textOf: (name: string) => string): string {
  return template.replace(PLACEHOLDER, (_placeholder, _plus, name: string) => textOf(name));
}

/** The values that make a URI from a template. `{name}` takes one segment, and `{+name}` several. */
export function matchUri(template: string, uri: string): Record<string, string> | undefined {
  const [head = '', ...rest] = template.split(PLACEHOLDER);
  if (!uri.startsWith(head)) return undefined;
  const values: [string, string][] = [];
  let at = head.length;
  for (let part = 0; part < rest.length; part += 3) {
    const [plus, name = '', literal = ''] = rest.slice(part, part + 3);
    const end =
      part + 3 < rest.length ? uri.indexOf(literal, at + 1) : uri.endsWith(literal) ? uri.length - literal.length : -1;
    const text = uri.slice(at, end);
    if (end <= at || (!plus && text.includes('/'))) return undefined;
    try {
      values.push([name, decodeURIComponent(text)]);
    } catch {
      return undefined;
    }
    at = end + literal.length;
  }
  return at === uri.length ? Object.fromEntries(values) : undefined;
}
