import { createHash } from 'node:crypto';
import { INVALID_PARAMS, ProtocolError } from '@modelcontextprotocol/server';

type Named = { readonly name: string };

const versions = new WeakMap<readonly Named[], string>();

/** Equal on every replica that has the same list, so a cursor is good on all of them. */
function versionOf(list: readonly Named[]): string {
  const version =
    versions.get(list) ??
    createHash('sha256')
      .update(list.map(({ name }) => name).join('\n'))
      .digest('hex')
      .slice(0, 12);
  versions.set(list, version);
  return version;
}

/** The page that `cursor` names. A cursor into a list that has changed is refused, as it would skip or repeat. */
export function pageOf<T extends Named>(
  list: readonly T[],
  cursor: string | undefined,
  size = list.length,
): { items: T[]; nextCursor?: string } {
  const [, offset, version] = /^(\d{1,9})-(\w+)$/.exec(cursor ?? '') ?? [];
  if (cursor && version !== versionOf(list)) {
    throw new ProtocolError(INVALID_PARAMS, 'The cursor is invalid, or the list has changed. List again without one.');
  }
  const start = Number(offset ?? 0);
  const end = start + size;
  return { items: list.slice(start, end), ...(end < list.length && { nextCursor: `${end}-${versionOf(list)}` }) };
}
