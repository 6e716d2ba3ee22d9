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
