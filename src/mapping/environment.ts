import { SetupError } from '../model/errors.js';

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

export function isUnexpanded(text: string): boolean {
  return /\$\{[A-Za-z_]\w*\}/.test(text);
}
