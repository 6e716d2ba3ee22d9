// Most of a large definition is reply schemas and examples that no tool reads. Checking their syntax takes far less time
// and memory than building them, so each large object three levels down, such as a component, is parsed on first use.
import { isObject } from '../../../model/json.js';

const DEFERRED_DEPTH = 3;
/** A smaller object costs less to parse than to put off. */
const MIN_DEFERRED_BYTES = 256;

// The grammar of RFC 8259. Repeats are bounded, because the regular expression engine keeps a stack entry for each.
const SPACE = /[ \t\n\r]*/.source;
const UNESCAPED = String.raw`[^"\\\0-\x1f]*`;
const STRING = String.raw`"${UNESCAPED}(?:\\(?:["\\/bfnrt]|u[\da-fA-F]{4})${UNESCAPED}){0,50000}"`;
const SCALAR = String.raw`(?:${STRING}|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null)`;

/** Reads on through a container, as far as the next bracket. */
function upToBracket(open: string, close: string, key: string): RegExp {
  const entry = `(?:(?<=${open})|(?<!${open})${SPACE},)${SPACE}${key}`;
  return new RegExp(`(?:${entry}${SCALAR}){0,50}(?:${SPACE}${close}|${entry}[{[])?`, 'y');
}
const IN_OBJECT = upToBracket('\\{', '\\}', `${STRING}${SPACE}:${SPACE}`);
const IN_LIST = upToBracket('\\[', '\\]', '');
const START = new RegExp(`^(?:\xef\xbb\xbf)?${SPACE}[{[]`);
const END = new RegExp(`^${SPACE}$`);

export type Span = readonly [start: number, end: number];

/**
 * Where the objects to put off lie. `octets` has one character for each byte of the file. `unread` is anything but a
 * sound JSON object or list, or one with a string past the bound above.
 */
export function scanJson(octets: string, maxDepth: number): Span[] | 'too deep' | 'unread' {
  const spans: Span[] = [];
  const openedAt: number[] = [];
  let at = START.exec(octets)?.[0].length ?? 0;
  if (at === 0) return 'unread';
  for (;;) {
    const last = octets[at - 1];
    if (last === '{' || last === '[') {
      if (openedAt.push(at - 1) > maxDepth) return 'too deep';
    } else if (last === '}' || last === ']') {
      const start = openedAt.pop() ?? 0;
      if (openedAt.length === 0) return END.test(octets.slice(at)) ? spans : 'unread';
      if (openedAt.length === DEFERRED_DEPTH && last === '}' && at - start >= MIN_DEFERRED_BYTES)
        spans.push([start, at]);
    }
    const rest = octets[openedAt[openedAt.length - 1] ?? 0] === '{' ? IN_OBJECT : IN_LIST;
    rest.lastIndex = at;
    rest.test(octets);
    if (rest.lastIndex === at) return 'unread';
    at = rest.lastIndex;
  }
}

function defer(holder: object, key: string, parse: () => unknown): void {
  let value: unknown;
  Object.defineProperty(holder, key, {
    get: () => (value ??= parse()),
    set(replacement: unknown) {
      value = replacement;
    },
  });
}

/** What `JSON.parse` gives for UTF-8 `bytes` in which `scanJson` found `spans`. */
export function parseLazily(bytes: Buffer, spans: readonly Span[]): unknown {
  const mark = `deferred ${Math.random()}`;
  let skeleton = '';
  let at = 0;
  spans.forEach(([start, end], index) => {
    skeleton += `${bytes.toString('utf8', at, start)}{"${mark}":${index}}`;
    at = end;
  });
  const root: unknown = JSON.parse((skeleton + bytes.toString('utf8', at)).trimStart());

  const install = (holder: unknown, depth: number): void => {
    if (typeof holder !== 'object' || holder === null) return;
    for (const [key, child] of Object.entries(holder)) {
      if (depth < DEFERRED_DEPTH) install(child, depth + 1);
      const span = isObject(child) && typeof child[mark] === 'number' ? spans[child[mark]] : undefined;
      if (span) defer(holder, key, () => JSON.parse(bytes.toString('utf8', ...span)));
    }
  };
  if (spans.length > 0) install(root, 1);
  return root;
}
