/** A seeded source of numbers from 0 to 1. */
export function seeded(seed) {
  let state = seed;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}

const FORMATTED = {
  'date-time': '2026-01-31T09:30:00Z',
  date: '2026-01-31',
  uri: 'https://example.com/a',
  email: 'a@example.com',
  uuid: '7f1c9c0e-4d0b-4c57-9a53-1f0e2d3c4b5a',
};

function sampleText({ format, description = '', examples, minLength = 0, maxLength }, random) {
  if (/ISO 8601/.test(description)) return FORMATTED['date-time'];
  if (/Base64/.test(description)) return 'aGk=';
  const text = FORMATTED[format] ?? examples?.[0] ?? String(10 + Math.floor(random() * 90));
  return text.padEnd(minLength, '1').slice(0, maxLength);
}

/** A value that fits a published schema. Each optional argument is given with the chance `share`. */
export function sampleOf(schema, random, share) {
  if (/Also takes null/.test(schema.description ?? '') && random() < 0.2) return null;
  if (schema.enum) return schema.enum[Math.floor(random() * schema.enum.length)];
  if (schema.type === 'null') return null;
  if (schema.type === 'boolean') return random() < 0.5;
  if (schema.type === 'string') return sampleText(schema, random);
  if (schema.type === 'array')
    return Array.from({ length: Math.max(schema.minItems ?? 1, 1) }, () => sampleOf(schema.items, random, share));
  if (schema.type !== 'object')
    return Math.min((schema.minimum ?? 1) + Math.floor(random() * 9), schema.maximum ?? 1e9);
  if (schema.additionalProperties) return { key: sampleOf(schema.additionalProperties, random, share) };
  const given = Object.entries(schema.properties ?? {}).filter(
    ([name]) => schema.required?.includes(name) || (name !== 'page_cursor' && random() < share),
  );
  return Object.fromEntries(given.map(([name, property]) => [name, sampleOf(property, random, share)]));
}

/** What a model must get right about a published schema: names, types, choices and what is required. */
export function outline({ type, enum: values, items, properties, required = [] }) {
  const fields = Object.entries(properties ?? {}).map(([name, property]) => [name, outline(property)]);
  return {
    type,
    // To fit a tool's budget, serve may leave a long list of choices to describe_tool.
    values: JSON.stringify(values ?? []).length > 300 ? undefined : values,
    items: items && outline(items),
    fields: Object.fromEntries(fields),
    required: required.toSorted(),
  };
}

/** A listed tool without `result_select`, which only a served one has. */
export const withoutSelect = (tool) =>
  JSON.parse(JSON.stringify(tool, (key, value) => (key === 'result_select' ? undefined : value)));
