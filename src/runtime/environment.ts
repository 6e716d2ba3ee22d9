import { SetupError } from '../model/errors.js';
import { secrets } from './policy.js';

/** An environment variable. A fallback stands in when it is unset or empty; without one, it must be set. */
export function env(name: string, fallback?: string): string {
  const value = fallback === undefined ? process.env[name] : process.env[name] || fallback;
  if (value !== undefined) return value;
  throw new SetupError(`the environment variable ${name} is not set`, { remedy: 'Set it and start again.' });
}

/** An environment variable whose value is masked in results and errors. */
export function secret(name: string, fallback?: string): string {
  const value = env(name, fallback);
  secrets.addCredential(value);
  return value;
}
