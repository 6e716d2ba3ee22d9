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
  /** Stands for the mapping's fixed conditions as they were for the first page. */
  bounds?: string | undefined;
}

export const toToken = ({ path, seen, first, bounds }: NextPage): string =>
  JSON.stringify([path, seen, first ?? null, bounds ?? null]);

/** A link holds the filter of its first page, so it must not outlast the caller's tenant or the mapping's rule. */
export function parseToken(token: string, bounds: string | undefined): NextPage {
  const parsed = tryParseExact(token);
  const [path, seen, first, given] = Array.isArray(parsed) ? parsed : [];
  if (typeof path === 'string' && path.startsWith('/') && typeof seen === 'number' && (given ?? undefined) === bounds)
    return { path, seen, bounds, first: typeof first === 'string' ? first : undefined };
  throw new Rpc2McpError("this is not a page of this tool's records", { remedy: 'Call the tool again without it.' });
}

/** The next window, after a page of `count` records that has no link. A window that is not full was the last. */
export function nextWindow({ first, seen, bounds }: NextPage, count: number): NextPage | undefined {
  const total = seen + count;
  const isFull = count > 0 && count <= WINDOW && total % WINDOW === 0;
  return first && isFull ? { path: `${first}&$skip=${total}`, first, seen: total, bounds } : undefined;
}
