import { itemsOf } from '../../schema/branch.js';
import { isStructure, outlineOf } from '../../schema/outline.js';
import { shapeAt } from '../../schema/overlay.js';
import type { Shape } from '../../schema/shape.js';
import { type Code, SPACE_OR_BREAK } from './code.js';
import type { InlineCodec } from './inline-codecs.js';
import { type Field, type Filling, itemVariable } from './request-tree.js';
import { call, callAround, choice, type Entry, list, object, quote } from './syntax.js';
import type { ValueWriter } from './values.js';
import { typesOf } from './zod-schema.js';

type Inside = NonNullable<Filling['inside']>;
type Argument = NonNullable<Filling['argument']>;

/** Writes a tree of fields as the object literals that build them. */
export class RequestWriter {
  #listLevel = 0;

  constructor(
    private readonly input: Shape,
    private readonly codecs: ReadonlyMap<Field, InlineCodec>,
    private readonly values: ValueWriter,
  ) {}

  /** An empty location other than the body sends nothing, so it needs no condition. */
  location(field: Field): Code {
    return this.#field(field, field.path[0] !== 'body' || this.#isRequiredObject(field));
  }

  #isRequiredObject({ path }: Field): boolean {
    const [parent, shape] = [shapeAt(this.input, path.slice(0, -1)), shapeAt(this.input, path)];
    const isRequired = parent && outlineOf(parent).parts.required.includes(String(path.at(-1)));
    return Boolean(isRequired && shape && isStructure(outlineOf(shape)));
  }

  #field(field: Field, isDue: boolean): Code {
    const { filling, children } = field;
    const own = filling && this.#filling(filling);
    const built =
      children.size > 0 || !filling
        ? this.#object(field, (field.isAlwaysThere && !filling?.isAlwaysThere) || (isDue && !filling))
        : undefined;
    const value = own && built ? call(this.values.helper('merge'), own, built) : (own ?? built ?? '');
    const codec = this.codecs.get(field);
    if (!codec) return value;
    this.values.helper('encode');
    if (!codec.isPerItem) return codec.wrap(value);
    const isSure = typeof value === 'string' && filling?.isAlwaysThere && !this.#isNullable(filling);
    return [
      typeof value === 'string' ? value : ['(', value, ')'],
      isSure ? '' : '?',
      '.map((each) => ',
      codec.wrap('each'),
      ')',
    ];
  }

  #isNullable({ argument }: Filling): boolean {
    return Boolean(argument && outlineOf(argument.binding.shape).facts.nullable);
  }

  #object({ children }: Field, isSure: boolean): Code {
    const written = (child: Field): Code => this.#field(child, isSure && this.#isRequiredObject(child));
    const positions = [...children.keys()].filter((step) => typeof step === 'number');
    if (positions.length > 0) {
      const slots = Array.from({ length: Math.max(...positions) + 1 }, (_, index) => children.get(index));
      const items = list(slots.map((slot) => (slot ? written(slot) : 'undefined')));
      return isSure ? items : callAround(this.values.helper('ifAny'), items);
    }
    const entries = (keeps: (child: Field) => boolean): Entry[] =>
      [...children].filter(([, child]) => keeps(child)).map(([step, child]) => [String(step), written(child)]);
    if (isSure) return object(entries(() => true));
    const [given, constants] = [false, true].map((is) => entries(({ filling }) => Boolean(filling?.isConstant) === is));
    const ifAny = this.values.helper('ifAny');
    return constants?.length
      ? call(ifAny, object(given ?? []), object(constants))
      : callAround(ifAny, object(given ?? []));
  }

  #filling({ code, argument, inside }: Filling): Code {
    if (!inside || !argument || this.#changesNothing(inside)) return code;
    const { binding, access } = argument;
    const mapped = this.#mapped(argument, inside, access, outlineOf(binding.shape), 0);
    // `code` differs from the access only by a default.
    return code === access ? mapped : choice(`${access} === undefined`, code, mapped);
  }

  /** Whether the arguments inside a value already are its fields, name for name. */
  #changesNothing({ root }: Inside): boolean {
    return (
      !root.filling &&
      !this.codecs.has(root) &&
      [...root.children].every(([step, child]) => {
        const { argument, code, inside } = child.filling ?? {};
        const isSame =
          argument?.binding.name === step && code === argument.access && argument.binding.paths.length === 1;
        return (
          isSame && child.children.size === 0 && !this.codecs.has(child) && (!inside || this.#changesNothing(inside))
        );
      })
    );
  }

  #mapped(argument: Argument, inside: Inside, value: string, outline: Shape, depth: number): Code {
    const { binding } = argument;
    const hasOtherForms = (typesOf(binding, outline, depth)?.length ?? 1) > 1;
    const { nullable } = outline.facts;
    const mayBeAbsent = depth === 0 && !binding.required;
    if (depth === binding.inner?.listDepth) {
      const item = this.#item(argument, inside);
      if (!hasOtherForms) return nullable || mayBeAbsent ? [value, ' && ', item] : item;
      const isList = outline.has('array') ? ` && !Array.isArray(${value})` : '';
      return choice(`${value} && typeof ${value} === "object"${isList}`, item, value);
    }
    const variable = itemVariable(++this.#listLevel);
    const item = this.#mapped(argument, inside, variable, outlineOf(itemsOf(outline)), depth + 1);
    this.#listLevel--;
    const body = isObjectLiteral(item) ? [' (', item, ')'] : { group: { indent: [SPACE_OR_BREAK, item] } };
    const mapping = [`.map((${variable}) =>`, body, ')'];
    if (hasOtherForms) return choice(`Array.isArray(${value})`, [value, mapping], value);
    return nullable ? [value, ' && ', value, mapping] : [value, mayBeAbsent ? '?' : '', mapping];
  }

  #item({ binding }: Argument, { root, variable, isOpen }: Inside): Code {
    const fields = this.#field(root, true);
    if (!isOpen) return fields;
    const names = binding.inner?.scope.bindings.map(({ name }) => quote(name)) ?? [];
    return call(this.values.helper('merge'), call(this.values.helper('omit'), variable, ...names), fields);
  }
}

/** After an arrow, it needs parentheses. */
function isObjectLiteral(code: Code): boolean {
  if (typeof code === 'string') return code.startsWith('{');
  if ('group' in code) return isObjectLiteral(code.group);
  return Array.isArray(code) && isObjectLiteral(code[0] ?? '');
}
