import { SetupError } from '../model/errors.js';

export function checkHttpUrl(text: string, place: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url;
  throw new SetupError(`"${text}" is not an HTTP URL`, { place, remedy: 'Write it in full, as https://host.' });
}
