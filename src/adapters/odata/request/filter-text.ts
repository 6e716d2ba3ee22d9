// Judges a filter in OData's own syntax. The service parses it; here it only must not reach further than it may.
import { FieldError } from '../../../model/errors.js';
import type { FieldPath } from '../../../model/field-path.js';
import { type EdmType, isStructured } from '../csdl/types.js';
import { type FieldAccess, type PropertyPath, pathText } from './field-access.js';

const MAX_LENGTH = 50_000;
const NAME = String.raw`\$?[\p{L}\p{Nl}_][\p{L}\p{N}\p{M}\p{Pc}.]*`;
const CONSTANT = [
  String.raw`[\dA-Fa-f]{8}(?:-[\dA-Fa-f]{4}){3}-[\dA-Fa-f]{12}`,
  String.raw`\d{4}-\d\d-\d\d(?:T[\d:.]+(?:Z|[+-]\d\d:\d\d)?)?`,
  String.raw`\d\d:\d\d[\d:.]*`,
  String.raw`\d+(?:\.\d+)?(?:[eE][+-]?\d+)?[LMDFlmdf]?`,
].join('|');
const LITERAL_TYPE = String.raw`guid|datetime(?:offset)?|time|duration|binary|X|geography|geometry|\w+\.[\w.]+`;
/** A sign, a constant, a quoted literal with the name of its type, or a path and the bracket behind it. */
const TOKEN = new RegExp(
  String.raw`[\s(),:+-]|(?:${CONSTANT})(?![\p{L}\d_])|(?:${LITERAL_TYPE})?''|(${NAME}(?:/${NAME})*)(\s*\()?`,
  'uy',
);
const LAMBDA_VARIABLE = /\s*([\p{L}_][\p{L}\d_]*)\s*:/uy;

const KEYWORDS = new Set(
  'eq ne gt ge lt le has in and or not add sub mul div divby mod true false null inf nan'.split(' '),
);
const FUNCTIONS = new Set(
  `concat contains endswith indexof length matchespattern replace startswith substring substringof tolower toupper trim
  date day fractionalseconds hour maxdatetime mindatetime minute month now second time totaloffsetminutes totalseconds year
  ceiling floor round cast isof case hassubset hassubsequence geo.distance geo.intersects geo.length`.split(/\s+/),
);

/** The filter with every quoted text emptied. Throws unless it would stay inside a pair of brackets around it. */
function withoutTexts(filter: string, field: FieldPath): string {
  if (filter.length > MAX_LENGTH) throw new FieldError(field, `it may have at most ${MAX_LENGTH} characters`);
  const parts = filter.split("'");
  if (parts.length % 2 === 0)
    throw new FieldError(
      field,
      "it is unbalanced: a quote is not closed. Inside text, write a quote twice, as in 'O''Neil'",
    );
  const bare = parts
    .filter((_, at) => at % 2 === 0)
    .join("''")
    .replace(/'{3,}/g, "''");
  // These start other kinds of text, or end the option, so a service could count the brackets differently.
  const stray = /["%&;#\\]/.exec(bare)?.[0];
  if (stray)
    throw new FieldError(
      field,
      `${stray} may stand only inside text in single quotes. Write the filter without URL escapes`,
    );
  let depth = 0;
  for (const [bracket] of bare.matchAll(/[()]/g)) {
    depth += bracket === '(' ? 1 : -1;
    if (depth < 0) break;
  }
  if (depth !== 0) throw new FieldError(field, `it is unbalanced: a bracket is not ${depth < 0 ? 'opened' : 'closed'}`);
  return bare;
}

interface Position {
  path: PropertyPath;
  type: EdmType;
}

/** Follows every name in a filter. What it does not understand is refused, since that might lead anywhere. */
class NameCheck {
  /** One entry for each open bracket, with the variable of an `any` or `all` that it starts. */
  readonly #scopes: ({ name: string; item: Position } | undefined)[] = [];

  constructor(
    private readonly access: FieldAccess,
    private readonly field: FieldPath,
  ) {}

  run(bare: string): void {
    for (let at = 0; at < bare.length; ) {
      TOKEN.lastIndex = at;
      const [token, written, bracket] = TOKEN.exec(bare) ?? this.#refuse(bare.slice(at, at + 20));
      at += token.length;
      if (token === ')') this.#scopes.pop();
      else if (token === '(') this.#scopes.push(undefined);
      else if (written && bracket) at = this.#call(written, bare, at);
      else if (written && !this.#isKeyword(written) && !written.startsWith('Edm.')) this.#value(written);
      else if (written?.includes('/')) this.#refuse(written);
    }
  }

  #isKeyword(name: string): boolean {
    const lower = name.toLowerCase();
    return KEYWORDS.has(lower) && ![...this.access.type.properties.keys()].some((each) => each.toLowerCase() === lower);
  }

  /** Gives where reading goes on. */
  #call(written: string, bare: string, at: number): number {
    const [, collection] = /^(.+)\/(?:any|all)$/i.exec(written) ?? [];
    if (!collection) {
      if (!FUNCTIONS.has(written.toLowerCase()) && !this.#isKeyword(written)) this.#refuse(`${written}(`);
      this.#scopes.push(undefined);
      return at;
    }
    const item = this.#follow(collection);
    LAMBDA_VARIABLE.lastIndex = at;
    const [declaration = '', name] = LAMBDA_VARIABLE.exec(bare) ?? [];
    if (name && this.access.type.properties.has(name)) this.#refuse(declaration);
    this.#scopes.push(name && item ? { name, item } : undefined);
    return at + declaration.length;
  }

  #value(written: string): void {
    const isCount = written.endsWith('/$count');
    const end = this.#follow(isCount ? written.slice(0, -'/$count'.length) : written);
    const isTypeName = /\.[^/]*$/.test(written);
    if (end && !isCount && !isTypeName && this.access.holdsRedacted(end.type))
      throw new FieldError(
        this.field,
        `${pathText(end.path) || written} holds a redacted field, so it cannot be used to filter`,
      );
  }

  /** `undefined` for a property that an open type does not declare. */
  #follow(written: string): Position | undefined {
    const { access, field } = this;
    const steps = written.split('/');
    const variable = this.#scopes.findLast((scope) => scope?.name === steps[0]);
    if (variable || steps[0] === '$it') steps.shift();
    let { path, type }: Position = variable?.item ?? { path: [], type: access.type };
    for (const [at, name] of steps.entries()) {
      if (/[$.]/.test(name)) {
        type = (isStructured(type) && access.model.subtype(type, name)) || this.#refuse(name);
        continue;
      }
      if (isStructured(type) && type.isOpen && !type.properties.has(name) && !access.boundaries?.isNarrowed) {
        if (!access.selectGives([...path.map((each) => each.name), ...steps.slice(at)]))
          throw new FieldError(field, `${written} is not in this tool's result, so it cannot be used to filter`);
        if (!steps.slice(at).some((each) => /[$.]/.test(each) || access.boundaries?.redacts(each))) return undefined;
        throw new FieldError(field, `${written} may be redacted, so it cannot be used to filter`);
      }
      const property = access.step(path, type, name, field);
      [path, type] = [[...path, property], property.type()];
    }
    const fault = access.faultOf(path, 'filter');
    if (fault) throw new FieldError(field, fault);
    return { path, type };
  }

  #refuse(text: string): never {
    throw new FieldError(
      this.field,
      `this tool does not take ${JSON.stringify(text.slice(0, 130))} there. Compare fields with constants, or use where`,
    );
  }
}

/** Throws a `FieldError` for `field` if the filter could widen what it is joined to, or names what it may not. */
export function checkFilter(filter: string, access: FieldAccess, field: FieldPath): void {
  const bare = withoutTexts(filter, field);
  if (access.isGuarded) new NameCheck(access, field).run(bare);
}
