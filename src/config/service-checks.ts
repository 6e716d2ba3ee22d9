import { isUnexpanded } from '../mapping/environment.js';
import { SetupError } from '../model/errors.js';

/** A target that a command without secrets could not expand counts as absent. */
export function checkedTarget(target: string | undefined, place: string): string | undefined {
  if (target === undefined) return undefined;
  if (isUnexpanded(target)) return /^grpcs?:/i.test(target) ? 'grpc://unset.invalid:1' : undefined;
  if (/^[a-z][a-z0-9+.-]*:\/\/./i.test(target.trim()) && URL.canParse(target)) return target.trim();
  throw new SetupError('the target is not a URL', {
    place,
    remedy: 'Write it like https://api.example.com or grpc://127.0.0.1:50051.',
  });
}

/** The value is never repeated, since it may be a secret. */
export function checkHeader(name: string, value: string, place: string): void {
  if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name))
    throw new SetupError('this is not a header name', { place, remedy: 'Use letters, digits and dashes.' });
  if (/[^\t\x20-\x7e\x80-\xff]/.test(value)) {
    throw new SetupError(`the value of ${name} holds a line break or another character that a header cannot carry`, {
      place,
      remedy: 'Remove it, or percent-encode the value.',
    });
  }
}
