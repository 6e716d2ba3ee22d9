import { type InputPlan, PAGE_CURSOR } from '../../mapping/input-plan.js';
import { objectOf } from '../../results/output-schema.js';
import type { Binding, Dissolved, Scope } from '../../schema/binding.js';
import { type FlattenOptions, flatten } from '../../schema/flatten.js';

export interface StepInput {
  name: string;
  plan: InputPlan;
  options: FlattenOptions;
}

export interface StepArguments {
  /** Of the whole tool. Each path starts with a step's name. */
  scope: Scope;
  /** Of each step, with paths from its own request and under the names that the tool lists. */
  byStep: ReadonlyMap<string, Scope>;
}

/** One argument that a mapping sends to several steps. */
function joined(first: Binding, next: Binding): Binding {
  return { ...first, required: first.required || next.required, paths: [...first.paths, ...next.paths] };
}

/**
 * Flattens each step as a tool of its own would be, and joins the results. Arguments that a mapping has named are
 * shared by name. Any other gives way to an earlier one, and gets its step's name in front.
 */
export function joinArguments(inputs: readonly StepInput[]): StepArguments {
  const declaredOf = ({ declared }: InputPlan): InputPlan['declared'] =>
    declared.filter(({ paths }) => paths[0][0] !== PAGE_CURSOR.location);
  const taken = new Set(inputs.flatMap(({ plan }) => declaredOf(plan).map(({ name }) => name)));
  const bindings = new Map<string, Binding>();
  const dissolved: Dissolved[] = [];
  const byStep = new Map<string, Scope>();
  for (const { name: step, plan, options } of inputs) {
    const declared = declaredOf(plan);
    const { scope } = flatten(plan.offered, { ...options, declared });
    const named = scope.bindings.map((binding) => {
      if (declared.some(({ name }) => name === binding.name)) return binding;
      let { name } = binding;
      while (taken.has(name)) name = `${step}_${name}`;
      taken.add(name);
      return { ...binding, name };
    });
    byStep.set(step, { ...scope, bindings: named });
    for (const binding of named) {
      const [first, ...others] = binding.paths;
      const moved: Binding = { ...binding, paths: [[step, ...first], ...others.map((path) => [step, ...path])] };
      const known = bindings.get(binding.name);
      bindings.set(binding.name, known ? joined(known, moved) : moved);
    }
    for (const group of scope.dissolved)
      dissolved.push({ ...group, name: group.path.length === 0 ? step : group.name, path: [step, ...group.path] });
  }
  const root = {
    name: '',
    path: [],
    shape: objectOf(inputs.map(({ name, plan }) => [name, plan.offered])),
    open: false,
  };
  return { scope: { bindings: [...bindings.values()], dissolved: [root, ...dissolved] }, byStep };
}
