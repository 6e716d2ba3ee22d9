import { useId, useState } from 'preact/hooks';
import { asText, getOwn, isObject, type Json, type JsonObject, tryParseExact } from '../../../model/json.js';
import { Required } from '../mapping-view.js';
import { Prose } from '../parts.js';

/** `undefined` is an argument that is left out. */
type Value = Json | undefined;

interface ControlProps {
  id: string;
  /** Names it for a screen reader, such as `items 2 sku`. */
  label: string;
  schema: JsonObject;
  value: Value;
  onChange(value: Value): void;
}

const objectOf = (value: Value): JsonObject => (isObject(value) ? value : {});
const listOf = (value: Value): Json[] => (Array.isArray(value) ? value : []);

function placeholderOf({ default: given, examples }: JsonObject): string {
  const [example] = listOf(examples);
  if (given !== undefined) return `default: ${asText(given)}`;
  return example === undefined ? '' : `such as ${asText(example)}`;
}

function Choice({ id, schema, value, onChange, choices }: ControlProps & { choices: Json[] }) {
  // A value that was typed as JSON, or that an edit has ruled out, stays in view.
  const all = value === undefined || choices.includes(value) ? choices : [...choices, value];
  return (
    <select
      id={id}
      value={value === undefined ? -1 : all.indexOf(value)}
      onChange={({ currentTarget }) => onChange(all[Number(currentTarget.value)])}
    >
      <option value={-1}>({placeholderOf(schema) || 'not set'})</option>
      {all.map((choice, nth) => (
        <option key={nth} value={nth}>
          {asText(choice)}
        </option>
      ))}
    </select>
  );
}

/** Text that is no plain number, such as `1.` or a very long integer, goes as text, for the tool to read or refuse. */
function Line({ id, schema, value, onChange }: ControlProps) {
  const isNumeric = schema.type === 'integer' || schema.type === 'number';
  const read = (text: string): Value => {
    if (text === '') return undefined;
    return isNumeric && Number.isFinite(Number(text)) && String(Number(text)) === text ? Number(text) : text;
  };
  return (
    <textarea
      id={id}
      rows={1}
      spellcheck={false}
      autocapitalize="off"
      placeholder={placeholderOf(schema)}
      value={value === undefined ? '' : asText(value)}
      onInput={({ currentTarget }) => onChange(read(currentTarget.value))}
    />
  );
}

/** For a value whose fields the schema does not spell out. */
function JsonBox({ id, schema, value, onChange }: ControlProps) {
  const [typed, setTyped] = useState('');
  const read = (text: string): Value => (text.trim() === '' ? undefined : (tryParseExact(text) ?? text));
  const isTyped = JSON.stringify(read(typed)) === JSON.stringify(value);
  return (
    <textarea
      id={id}
      rows={2}
      spellcheck={false}
      placeholder={placeholderOf(schema) || 'JSON'}
      value={isTyped ? typed : (JSON.stringify(value, null, 2) ?? '')}
      onInput={({ currentTarget }) => {
        setTyped(currentTarget.value);
        onChange(read(currentTarget.value));
      }}
    />
  );
}

function List({ id, label, schema, value, onChange }: ControlProps) {
  const [items, itemSchema] = [listOf(value), objectOf(schema.items)];
  const blank = isObject(itemSchema.properties) ? {} : '';
  const change = (changed: Json[]): void => onChange(changed.length > 0 ? changed : undefined);
  return (
    <div class="items">
      {items.map((item, nth) => (
        <fieldset key={nth} class="item" aria-label={`${label} ${nth + 1}`}>
          <Control
            id={`${id}-${nth}`}
            label={`${label} ${nth + 1}`}
            schema={itemSchema}
            value={item === '' ? undefined : item}
            onChange={(changed) => change(items.with(nth, changed === undefined ? blank : changed))}
          />
          <button
            type="button"
            class="small"
            aria-label={`Remove ${label} ${nth + 1}`}
            onClick={() => change(items.toSpliced(nth, 1))}
          >
            Remove
          </button>
        </fieldset>
      ))}
      <button
        type="button"
        id={id}
        class="small"
        aria-label={`Add to ${label}`}
        onClick={() => change([...items, blank])}
      >
        + Add
      </button>
    </div>
  );
}

function Control(props: ControlProps) {
  const { schema, value, onChange } = props;
  const fits = (isOfType: boolean): boolean => value === undefined || isOfType;
  if (Array.isArray(schema.enum)) return <Choice {...props} choices={schema.enum} />;
  if (schema.type === 'boolean') return <Choice {...props} choices={[true, false]} />;
  if (schema.type === 'array' && fits(Array.isArray(value))) return <List {...props} />;
  if (Object.keys(objectOf(schema.properties)).length > 0 && fits(isObject(value))) {
    const change = (fields: JsonObject): void => onChange(Object.keys(fields).length > 0 ? fields : undefined);
    return <Fields schema={schema} value={objectOf(value)} onChange={change} />;
  }
  return ['string', 'integer', 'number'].includes(String(schema.type)) ? <Line {...props} /> : <JsonBox {...props} />;
}

interface FieldsProps {
  schema: JsonObject;
  value: JsonObject;
  onChange(value: JsonObject): void;
}

/** A control for each property of a schema, required ones first. */
export function Fields({ schema, value, onChange }: FieldsProps) {
  const id = useId();
  const [properties, required] = [objectOf(schema.properties), listOf(schema.required)];
  // A value whose argument an edit has removed stays until it is cleared.
  const names = [...new Set([...required.map(String), ...Object.keys(properties), ...Object.keys(value)])];
  const set = (name: string, changed: Value): void => {
    const entries = names.map((each) => [each, each === name ? changed : getOwn(value, each)]);
    onChange(Object.fromEntries(entries.filter(([, member]) => member !== undefined)));
  };
  return (
    <div class="fields">
      {names.map((name, nth) => {
        const declared = getOwn(properties, name);
        const field = objectOf(declared);
        return (
          <div key={name} class="field">
            <div class="row">
              <label for={`${id}-${nth}`}>{name}</label>
              <span class="type">{declared ? asText(field.type ?? 'any') : 'not an argument'}</span>
              {required.includes(name) && <Required />}
            </div>
            <Control
              id={`${id}-${nth}`}
              label={name}
              schema={field}
              value={getOwn(value, name)}
              onChange={(changed) => set(name, changed)}
            />
            {typeof field.description === 'string' && (
              <p class="soft">
                <Prose text={field.description} />
              </p>
            )}
          </div>
        );
      })}
    </div>
  );
}
