import type { Operation } from '../model/operation.js';

/** `*` matches any text; with `segments` it stops at a slash, and `**` does not. It never backtracks. */
export function matchesGlob(glob: string, text: string, segments = false): boolean {
  if (!glob.includes('*')) return glob === text;
  let reached = [0];
  for (const part of glob.split(/(\*+)/)) {
    if (!part.startsWith('*')) {
      reached = reached.filter((at) => text.startsWith(part, at)).map((at) => at + part.length);
      continue;
    }
    const next: number[] = [];
    for (const start of reached) {
      const slash = segments && part === '*' ? text.indexOf('/', start) : -1;
      for (let at = Math.max(start, (next.at(-1) ?? -1) + 1); at <= (slash === -1 ? text.length : slash); at++)
        next.push(at);
    }
    reached = next;
  }
  return reached.at(-1) === text.length;
}

/** A selector is a glob of an operation's own name, `METHOD /path`, `pkg.Service/Method` or `tag:NAME`. */
export function selects(selector: string, { id, alias, tags }: Operation): boolean {
  if (/^tag:/i.test(selector))
    return tags.some((tag) => matchesGlob(selector.slice(4).trim().toLowerCase(), tag.toLowerCase()));
  const [, method, path] = /^(\S+)\s+(\/.*)$/.exec(selector) ?? [];
  if (method !== undefined && path !== undefined) {
    const route = `${method.toUpperCase()} ${path}`;
    return matchesGlob(route, id, true) || (route.endsWith('/**') && matchesGlob(route.slice(0, -3), id, true));
  }
  return (
    (alias !== undefined && matchesGlob(selector, alias)) ||
    (/^\S+ \//.test(id) ? selector === '*' : matchesGlob(selector, id))
  );
}

/** What a selector could have meant, for suggestions. */
export function selectorsOf(operations: readonly Operation[]): Set<string> {
  return new Set(
    operations.flatMap(({ id, alias, tags }) => [...(alias ? [alias] : []), id, ...tags.map((tag) => `tag:${tag}`)]),
  );
}
