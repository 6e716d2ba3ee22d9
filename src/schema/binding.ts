import type { FieldPath } from '../model/field-path.js';
import type { WireValue } from '../model/json.js';
import type { Shape } from './shape.js';

/** One argument and the fields that it fills. Paths are relative to its scope. */
export interface Binding {
  name: string;
  /**
   * - `value`: the field's own value.
   * - `json`: an untyped value, which text carries as JSON.
   * - `folded`: a nested value whose fields are not spelled out.
   * - `alternative`: the forms of a dissolved object that are not objects, such as `null`.
   * - `choice`: `{}` for a dissolved object that can be picked without giving any of its fields.
   * - `extra`: the undeclared fields of a dissolved object.
   */
  form: 'value' | 'json' | 'folded' | 'alternative' | 'extra' | 'choice';
  /** A mapping may send one argument to several fields. */
  paths: readonly [FieldPath, ...FieldPath[]];
  shape: Shape;
  required: boolean;
  /** Sent when the argument is absent. Only a mapping sets it. */
  default?: WireValue | undefined;
  /** Sentences about the argument's relation to others. */
  notes: readonly string[];
  /** A further such sentence, which is said only where there is room. */
  hint?: string | undefined;
  /** The dissolved object that it is a field of, whose description stands in for a missing one. */
  owner?: Shape | undefined;
  /** The flattened inside of an object, or of the objects in a list that is `listDepth` levels deep. */
  inner?: { scope: Scope; listDepth: number } | undefined;
}

/** An object that has no argument of its own because its fields do. The nested form is read through it. */
export interface Dissolved {
  name: string;
  path: FieldPath;
  shape: Shape;
  /** Fields without an argument are passed on as they are. */
  open: boolean;
  /** It is the whole request, whose fields are locations. */
  isRequest?: boolean;
}

/** The arguments of a tool, or of one item of a list. */
export interface Scope {
  bindings: readonly Binding[];
  dissolved: readonly Dissolved[];
}

/** One wrong argument: its flat name, and what is wrong in words. */
export interface Complaint {
  name: string;
  text: string;
}

/** An argument that a mapping spells out. */
export interface DeclaredArgument {
  name: string;
  paths: readonly [FieldPath, ...FieldPath[]];
  shape: Shape;
  required: boolean;
  default?: WireValue | undefined;
  /** The declared arguments inside it, beside the shape of what they leave over. */
  inner?: { declared: readonly DeclaredArgument[]; rest: Shape } | undefined;
}

/** Every binding of a scope and of the scopes inside it, with its dotted name such as `lines[].sku`. */
export function* allBindings(scope: Scope, prefix = ''): Generator<[string, Binding]> {
  for (const binding of scope.bindings) {
    const name = prefix + binding.name;
    yield [name, binding];
    if (binding.inner) yield* allBindings(binding.inner.scope, `${name}${'[]'.repeat(binding.inner.listDepth)}.`);
  }
}
