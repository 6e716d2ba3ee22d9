// Finds the Javadoc and parameter names in a Java source file. Types come from class files, so this needs no full
// grammar: it follows declarations and passes over all code, whichever version of Java that is written in.

export interface SourceMethod {
  name: string;
  /** A `type` is a simple name without generics: `List`, `T`, `long[]`. */
  parameters: { name: string; type: string }[];
  comment: string | undefined;
}

export interface SourceClass {
  comment: string | undefined;
  /** The comments of fields and enum constants. */
  fields: Map<string, string>;
  methods: SourceMethod[];
}

const TOKEN = new RegExp(
  [
    /\/\*[\s\S]*?(?:\*\/|$)/,
    /\/\/.*/,
    /"""(?:\\[\s\S]|[^\\])*?(?:"""|\\?$)/,
    /"[^"\\\n]*(?:\\.[^"\\\n]*)*"?/,
    /'[^'\\\n]*(?:\\.[^'\\\n]*)*'?/,
    /[\w$\u00a1-\ufefe]+/,
    /\.\.\.|\S/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);
const CLOSERS: Readonly<Record<string, string>> = { '(': ')', '{': '}', '<': '>' };
const CLASS_KEYWORDS = new Set(['class', 'interface', 'enum', 'record']);

class Tokens {
  readonly #tokens: string[] = [];
  /** Each Javadoc comment, by the index of the token after it. */
  readonly #comments = new Map<number, string>();
  #at = 0;

  constructor(source: string) {
    for (const token of source.match(TOKEN) ?? []) {
      if (token.startsWith('/**')) this.#comments.set(this.#tokens.length, token);
      else if (!token.startsWith('/*') && !token.startsWith('//')) this.#tokens.push(token);
    }
  }

  get isDone(): boolean {
    return this.#at >= this.#tokens.length;
  }

  /** The Javadoc just before the next token. */
  get comment(): string | undefined {
    return this.#comments.get(this.#at);
  }

  peek(): string {
    return this.#tokens[this.#at] ?? '';
  }

  next(): string {
    return this.#tokens[this.#at++] ?? '';
  }

  /** Passes over all up to the bracket that closes `opener`, which was just read. */
  skipGroup(opener: string): void {
    for (let depth = 1; depth > 0 && !this.isDone; ) {
      const token = this.next();
      if (token === opener) depth++;
      else if (token === CLOSERS[opener]) depth--;
    }
  }

  /** The tokens before one of `ends`, without annotations and type arguments, and the one that ended them. */
  until(ends: string): { words: string[]; end: string } {
    const words: string[] = [];
    while (!this.isDone) {
      const token = this.next();
      if (token.length === 1 && ends.includes(token)) return { words, end: token };
      if (token === '<') this.skipGroup(token);
      else if (token !== '@') words.push(token);
      else if (this.peek() !== 'interface') this.#skipAnnotation();
    }
    return { words, end: '' };
  }

  /** Passes over code, in which `<` is no bracket, up to and including one of `ends`. */
  skipCode(ends: string): string {
    while (!this.isDone) {
      const token = this.next();
      if (token.length === 1 && ends.includes(token)) return token;
      if (token === '(' || token === '{') this.skipGroup(token);
    }
    return '';
  }

  #skipAnnotation(): void {
    this.next();
    while (this.peek() === '.') this.#at += 2;
    if (this.peek() === '(') this.skipGroup(this.next());
  }
}

function readParameters(tokens: Tokens): SourceMethod['parameters'] {
  const parameters: SourceMethod['parameters'] = [];
  for (let more = true; more; ) {
    const { words, end } = tokens.until(',)');
    const dimensions = words.filter((word) => word === '[' || word === '...').length;
    const [type, name] = words.filter((word) => !/^[[\].]/.test(word)).slice(-2);
    if (type && name && name !== 'this') parameters.push({ name, type: type + '[]'.repeat(dimensions) });
    more = end === ',';
  }
  return parameters;
}

/** Reads the constants at the start of an enum's body. Gives the token that ended them. */
function readConstants(tokens: Tokens, owner: SourceClass): string {
  for (;;) {
    const { comment } = tokens;
    const { words, end } = tokens.until(',;}({');
    if (words[0] && comment) owner.fields.set(words[0], comment);
    const hasCode = end === '(' || end === '{';
    if (hasCode) tokens.skipGroup(end);
    const last = hasCode ? tokens.skipCode(',;}') : end;
    if (last !== ',') return last;
  }
}

/** The classes that a source file declares, by binary name. Of a file that is no valid Java it gives what it can. */
export function readSourceFile(source: string): Map<string, SourceClass> {
  const tokens = new Tokens(source);
  const classes = new Map<string, SourceClass>();
  const open: { name: string; declared: SourceClass }[] = [];
  let packagePrefix = '';
  while (!tokens.isDone) {
    const { comment } = tokens;
    const { words, end } = tokens.until(';{}(=');
    const owner = open.at(-1);
    // `record` is also a common name for a field or a method, and then no name follows it.
    const keywordAt = words.findIndex((word, at) => CLASS_KEYWORDS.has(word) && /^[^,[]/.test(words[at + 1] ?? ''));
    if (words[0] === 'package') packagePrefix = `${words.slice(1).join('')}.`;
    else if (end === '}') open.pop();
    else if (keywordAt >= 0 && (end === '{' || end === '(')) {
      const name = (owner ? `${owner.name}$` : packagePrefix) + words[keywordAt + 1];
      const declared: SourceClass = { comment, fields: new Map(), methods: [] };
      classes.set(name, declared);
      if (end === '(') {
        tokens.skipGroup(end);
        tokens.until('{');
      }
      if (words[keywordAt] !== 'enum' || readConstants(tokens, declared) === ';') open.push({ name, declared });
    } else if (end === '{') tokens.skipGroup(end);
    else if (end === '(') {
      owner?.declared.methods.push({ name: words.at(-1) ?? '', parameters: readParameters(tokens), comment });
      if (tokens.until(';{').end === '{') tokens.skipGroup('{');
    } else {
      const names = words.filter((word) => word !== '[' && word !== ']');
      for (const [at, name] of names.entries()) {
        if (comment && (names[at + 1] ?? ',') === ',') owner?.declared.fields.set(name, comment);
      }
      if (end === '=') tokens.skipCode(';');
    }
  }
  return classes;
}
