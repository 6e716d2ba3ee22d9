import { Rpc2McpError } from '../../model/errors.js';
import { tryParseExact } from '../../model/json.js';

/**
 * Many services of version 2 do not page, and would answer with a whole table. So a list asks for this many records at
 * a time, and the service may split those further.
 */
export const WINDOW = 512;

/** Where a list goes on. It holds no origin, so it can lead nowhere but to the service itself. */
export interface NextPage {
  path: string;
  /** For a list that is read in windows: its first request, and how many records came before this page. */
  first?: string | undefined;
  seen: number;
}

export const toToken = ({ path, seen, first }: NextPage): string => JSON.stringify([path, seen, first ?? null]);

export function parseToken(token: string): NextPage {
  const parsed = tryParseExact(token);
  const [path, seen, first] = Array.isArray(parsed) ? parsed : [];
  if (typeof path === 'string' && path.startsWith('/') && typeof seen === 'number')
    return { path, seen, first: typeof first === 'string' ? first : undefined };
  throw new Rpc2McpError('this is not a page of this service', { remedy: 'Call the tool again.' });
}

/** The next window, after a page of `count` records that has no link. A window that is not full was the last. */
export function nextWindow({ first, seen }: NextPage, count: number): NextPage | undefined {
  const total = seen + count;
  const isFull = count > 0 && count <= WINDOW && total % WINDOW === 0;
  return first && isFull ? { path: `${first}&$skip=${total}`, first, seen: total } : undefined;
}
