// What bean-validation and Swagger annotations say about a field, a parameter or a method.
import { type Annotation, type AnnotationValue, isDeprecated, simpleName } from '../java/java-class.js';

export interface NumberBound {
  value: number;
  isExclusive: boolean;
}

export interface Annotated {
  required?: boolean;
  notBlank?: boolean;
  /** Swagger hides it, or marks it as read-only. */
  hidden?: boolean;
  deprecated?: boolean;
  summary?: string | undefined;
  description?: string | undefined;
  /** A rule that a schema cannot hold, as a sentence. */
  note?: string;
  lower?: NumberBound | undefined;
  upper?: NumberBound | undefined;
  /** Of a string, a collection or a map. */
  minSize?: number | undefined;
  maxSize?: number | undefined;
  pattern?: string | undefined;
  format?: string;
  allowed?: readonly (string | boolean)[] | undefined;
  example?: string | undefined;
}

class Values {
  constructor(private readonly values: Annotation['values']) {}

  text(name: string): string | undefined {
    const value = this.values.get(name);
    return typeof value === 'string' && value.trim() ? value : undefined;
  }

  number(name: string): number | undefined {
    const value = this.values.get(name);
    const number = typeof value === 'number' ? value : Number(this.text(name));
    return Number.isFinite(number) ? number : undefined;
  }

  list(name: string): AnnotationValue[] {
    const value = this.values.get(name);
    return Array.isArray(value) ? value : [];
  }

  is(name: string, value: AnnotationValue = true): boolean {
    return this.values.get(name) === value;
  }
}

const bound = (value: number | undefined, isExclusive = false): NumberBound | undefined =>
  value === undefined ? undefined : { value, isExclusive };

/** Java matches the whole text. A pattern with flags would mean something else without them, so it is left out. */
function wholePattern(values: Values): string | undefined {
  const pattern = values.text('regexp');
  if (pattern === undefined || values.list('flags').length > 0) return undefined;
  return /^\^[^|]*[^\\|]\$$/.test(pattern) ? pattern : `^(?:${pattern})$`;
}

/** Swagger 1 takes `a, b, c` or `range[1, 5)`. */
function allowableValues(text: string | undefined): Annotated {
  if (text === undefined) return {};
  const [, open, lower, upper, close] = /^range\s*([[(])(.*),(.*)([\])])$/.exec(text.trim()) ?? [];
  if (open === undefined) return { allowed: text.split(',').map((value) => value.trim()) };
  const finite = (limit: string | undefined): number | undefined =>
    Number.isFinite(Number(limit)) ? Number(limit) : undefined;
  return { lower: bound(finite(lower), open === '('), upper: bound(finite(upper), close === ')') };
}

const swagger1 = (values: Values): Annotated => ({
  description: values.text('value') ?? values.text('notes') ?? values.text('description'),
  required: values.is('required'),
  hidden: values.is('hidden') || values.is('readOnly') || values.is('accessMode', 'READ_ONLY'),
  example: values.text('example'),
  ...allowableValues(values.text('allowableValues')),
});

function swagger2(values: Values): Annotated {
  const allowed = values.list('allowableValues').filter((value) => typeof value === 'string');
  return {
    summary: values.text('summary'),
    description: values.text('description') ?? values.text('title'),
    required: values.is('required') || values.is('requiredMode', 'REQUIRED'),
    hidden: values.is('hidden') || values.is('readOnly') || values.is('accessMode', 'READ_ONLY'),
    deprecated: values.is('deprecated'),
    example: values.text('example'),
    lower: bound(values.number('minimum'), values.is('exclusiveMinimum')),
    upper: bound(values.number('maximum'), values.is('exclusiveMaximum')),
    minSize: values.number('minLength'),
    maxSize: values.number('maxLength'),
    pattern: values.text('pattern'),
    allowed: allowed.length > 0 ? allowed : undefined,
  };
}

const sized = (values: Values): Annotated => ({ minSize: values.number('min'), maxSize: values.number('max') });

const MEANINGS = new Map<string, (values: Values) => Annotated>(
  Object.entries({
    NotNull: () => ({ required: true }),
    NotEmpty: () => ({ required: true, minSize: 1 }),
    NotBlank: () => ({ required: true, minSize: 1, notBlank: true }),
    Size: sized,
    Length: sized,
    Min: (values) => ({ lower: bound(values.number('value')) }),
    Max: (values) => ({ upper: bound(values.number('value')) }),
    DecimalMin: (values) => ({ lower: bound(values.number('value'), values.is('inclusive', false)) }),
    DecimalMax: (values) => ({ upper: bound(values.number('value'), values.is('inclusive', false)) }),
    Range: (values) => ({ lower: bound(values.number('min') ?? 0), upper: bound(values.number('max')) }),
    Positive: () => ({ lower: bound(0, true) }),
    PositiveOrZero: () => ({ lower: bound(0) }),
    Negative: () => ({ upper: bound(0, true) }),
    NegativeOrZero: () => ({ upper: bound(0) }),
    Digits: (values) => ({
      note: `At most ${values.number('integer')} digits before the point and ${values.number('fraction')} after it.`,
    }),
    Pattern: (values) => ({ pattern: wholePattern(values) }),
    Email: () => ({ format: 'email' }),
    URL: () => ({ format: 'uri' }),
    AssertTrue: () => ({ allowed: [true] }),
    AssertFalse: () => ({ allowed: [false] }),
    Past: () => ({ note: 'In the past.' }),
    PastOrPresent: () => ({ note: 'Not in the future.' }),
    Future: () => ({ note: 'In the future.' }),
    FutureOrPresent: () => ({ note: 'Not in the past.' }),
    ApiModel: (values) => ({ description: values.text('description') }),
    ApiModelProperty: swagger1,
    ApiParam: swagger1,
    ApiOperation: (values) => ({ summary: values.text('value'), description: values.text('notes') }),
    Schema: swagger2,
    Parameter: swagger2,
    Operation: swagger2,
    Hidden: () => ({ hidden: true }),
  } satisfies Record<string, (values: Values) => Annotated>),
);

const KNOWN_PACKAGE = /^(?:(?:javax|jakarta)\.validation|org\.hibernate\.validator|io\.swagger)\./;

/** A constraint of another group holds for some methods only, and nothing tells for which. */
function alwaysHolds(values: Values): boolean {
  const groups = values.list('groups');
  return groups.length === 0 || groups.some((group) => String(group).endsWith('.validation.groups.Default'));
}

export function readAnnotations(annotations: readonly Annotation[]): Annotated {
  const annotated: Annotated = isDeprecated(annotations) ? { deprecated: true } : {};
  for (const { name, values: written } of annotations) {
    const values = new Values(written);
    if (!KNOWN_PACKAGE.test(name) || !alwaysHolds(values)) continue;
    // An annotation that is written twice is stored in a container, such as `Size$List`.
    const repeated = values
      .list('value')
      .filter((value): value is Annotation => typeof value === 'object' && !Array.isArray(value));
    const meaning = name.endsWith('$List') ? readAnnotations(repeated) : MEANINGS.get(simpleName(name))?.(values);
    const { minSize = 0 } = annotated;
    for (const [key, value] of Object.entries(meaning ?? {})) {
      if (value !== undefined && value !== false) Object.assign(annotated, { [key]: value });
    }
    if (minSize > (annotated.minSize ?? 0)) annotated.minSize = minSize;
  }
  return annotated;
}
