// Writes a nested request as a tool's arguments, in the forms that its published schema asks for.
import { isObject, MADE_UP } from './values.mjs';

const keyOf = (path) => JSON.stringify(path);

function inPublishedForm(value, schema, description = '') {
  if (Array.isArray(value) && schema.type === 'array')
    return value.map((item) => inPublishedForm(item, schema.items, description));
  if (schema.type !== 'string') return value;
  if (/any value, as JSON text/i.test(description)) return JSON.stringify(value);
  const namesOtherForms = /(?:Takes|Also takes|Each item is|An item may also be) /.test(description);
  return typeof value === 'number' && !namesOtherForms ? String(value) : value;
}

const madeUpOnly = (object) => Object.fromEntries(Object.entries(object).filter(([key]) => key.startsWith(MADE_UP)));

function argumentValue(value, { inner, form }, schema) {
  if (!inner) return inPublishedForm(value, schema, schema.description);
  const write = (each, published, depth) => {
    if (depth > 0) return Array.isArray(each) ? each.map((item) => write(item, published.items, depth - 1)) : each;
    if (!isObject(each)) return each;
    const { args, rest = {} } = writeScope(each, inner.scope, published);
    return { ...(form === 'folded' ? rest : madeUpOnly(rest)), ...args };
  };
  return write(value, schema, inner.listDepth);
}

/** `rest` is what no argument takes. Unless it is a constant that the tool fills in, the judge will miss it. */
function writeScope(whole, { bindings }, { properties }) {
  const byPath = new Map(bindings.map((binding) => [keyOf(binding.paths[0]), binding]));
  const above = new Set(bindings.flatMap(({ paths: [path] }) => path.map((_, end) => keyOf(path.slice(0, end)))));
  const args = {};
  const place = (value, path) => {
    const binding = byPath.get(keyOf(path));
    let rest = value;
    if (isObject(value) && above.has(keyOf(path))) {
      const left = Object.entries(value).map(([key, child]) => [key, place(child, [...path, key])]);
      rest = Object.fromEntries(left.filter(([, child]) => child !== undefined));
      if (binding?.form === 'extra') rest = madeUpOnly(rest);
      if (Object.keys(rest).length === 0) return undefined;
      if (binding?.form === 'alternative') return rest;
    }
    if (!binding) return rest;
    args[binding.name] = argumentValue(rest, binding, properties[binding.name]);
    return undefined;
  };
  return { rest: place(whole, []), args };
}

export const flatArguments = (request, scope, inputSchema) => writeScope(request, scope, inputSchema).args;
