export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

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
