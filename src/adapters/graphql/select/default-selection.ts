import { type GraphQLCompositeType, type GraphQLObjectType, type GraphQLSchema, isAbstractType } from 'graphql';
import {
  compositeOf,
  connectionOf,
  fieldOf,
  fieldsOf,
  isList,
  neededArguments,
  type OutputField,
} from './connection.js';
import { type FieldChoice, type FieldSelection, merged, selectionOf } from './selection.js';

const NAMING =
  /^(?:id|uuid|name|full_?name|display_?name|(?:first|last|user)_?name|name_?with_?owner|login|title|label|slug|handle|number|code|sku|key)$/i;
/** What says most of an object that nothing names, such as a price. */
const TELLING = /^(?:amount|currency(?:_?code)?|message)$/i;
/** Where a mutation's payload says that it was refused. */
const ERRORS = /^(?:\w+Errors|(?:\w+_)?errors?)$/;

/** Above these, a query with something of every member would be too large. GitHub's `Node` has 250. */
const MAX_WHOLE_MEMBERS = 12;
const MAX_NAMED_MEMBERS = 40;

const plainFields = (type: GraphQLCompositeType): OutputField[] =>
  fieldsOf(type).filter((field) => neededArguments(field).length === 0);
const scalarsOf = (type: GraphQLCompositeType): OutputField[] =>
  plainFields(type).filter((field) => !compositeOf(field));
const asChoices = (fields: readonly OutputField[]): FieldChoice[] => fields.map((field) => ({ field }));

function namingFields(type: GraphQLCompositeType): OutputField[] {
  const scalars = scalarsOf(type).filter((field) => !isList(field.type));
  const naming = scalars.filter(({ name }) => NAMING.test(name));
  // PostGraphile and others call the key after its type.
  const own = (name: string): boolean => name.replaceAll('_', '').toLowerCase() === `${type.name}id`.toLowerCase();
  return naming.length > 0 ? naming : scalars.filter(({ name }) => own(name));
}

/** What is selected where nobody says. */
export class DefaultSelections {
  constructor(readonly schema: GraphQLSchema) {}

  /** Some schemas lead back to the root, from where every operation could be read. That way is never taken unasked. */
  isRoot(type: GraphQLCompositeType): boolean {
    return type === this.schema.getQueryType();
  }

  membersOf(type: GraphQLCompositeType): readonly GraphQLObjectType[] {
    return isAbstractType(type) ? this.schema.getPossibleTypes(type).filter((member) => !this.isRoot(member)) : [];
  }

  /** For a result: its scalars, and what names each related object. */
  ofResult(type: GraphQLCompositeType, isPayload: boolean): FieldSelection {
    const whole = this.#withMembers(type, (each) => this.#whole(each, isPayload));
    return isPayload ? merged(whole, this.errorsOf(type)) : whole;
  }

  /** For a path that ends at an object. */
  scalarsOf(type: GraphQLCompositeType): FieldSelection {
    return this.#withMembers(type, (each) => asChoices(scalarsOf(each)));
  }

  /** The errors that a mutation's payload may hold. */
  errorsOf(type: GraphQLCompositeType): FieldSelection {
    const choices = plainFields(type).flatMap((field): FieldChoice[] => {
      const inner = compositeOf(field);
      return ERRORS.test(field.name) && !connectionOf(field) ? [{ field, inner: inner && this.scalarsOf(inner) }] : [];
    });
    return selectionOf(type, choices);
  }

  #whole(type: GraphQLCompositeType, isPayload: boolean): FieldChoice[] {
    // A payload or a page is only a wrapper, so the lists that it holds are what was asked for.
    const isWrapper = namingFields(type).length === 0;
    const isBare = isWrapper && (isPayload || scalarsOf(type).length === 0);
    return plainFields(type).flatMap((field): FieldChoice[] => {
      const related = compositeOf(field);
      if (!related) return [{ field }];
      if (this.isRoot(related) || connectionOf(field) || (isList(field.type) && !isWrapper)) return [];
      const named = this.#names(related);
      const inner = named.choices.size === 0 && (isBare || isList(field.type)) ? this.scalarsOf(related) : named;
      return inner.choices.size > 0 || isAbstractType(related) ? [{ field, inner }] : [];
    });
  }

  #names(type: GraphQLCompositeType): FieldSelection {
    const names = (each: GraphQLCompositeType): FieldChoice[] => {
      const naming = namingFields(each);
      return asChoices(naming.length > 0 ? naming : scalarsOf(each).filter(({ name }) => TELLING.test(name)));
    };
    // An interface that has more than an id names its members itself.
    const shared = names(type);
    return shared.some(({ field }) => field.name !== 'id') ? selectionOf(type, shared) : this.#withMembers(type, names);
  }

  /** `choose` for the type itself, and for what its members have beyond that. */
  #withMembers(type: GraphQLCompositeType, choose: (type: GraphQLCompositeType) => FieldChoice[]): FieldSelection {
    if (this.isRoot(type)) return selectionOf(type, []);
    const members = this.membersOf(type);
    const ofMembers = (members.length > MAX_NAMED_MEMBERS ? [] : members).flatMap((on) =>
      (members.length > MAX_WHOLE_MEMBERS ? asChoices(namingFields(on)) : choose(on))
        .filter(({ field }) => !fieldOf(type, field.name))
        .map((choice) => ({ ...choice, on })),
    );
    return selectionOf(type, [...choose(type), ...ofMembers]);
  }
}
