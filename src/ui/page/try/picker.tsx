import { useMemo, useState } from 'preact/hooks';
import { scalar } from '../../../commands/init/yaml-text.js';
import type { Json } from '../../../model/json.js';
import { Card, Snippet } from '../parts.js';
import { type ReplyField, replyField, selectOf } from './select.js';

interface PickProps {
  fields: ReplyField[];
  picked: ReadonlySet<string>;
  /** A field above these is picked whole. */
  isCovered: boolean;
  flip(id: string): void;
}

function Picks({ fields, picked, isCovered, flip }: PickProps) {
  return (
    <ul>
      {fields.map(({ id, name, isList, sample, fields: inner }) => (
        <li key={id}>
          <label class="row">
            <input
              type="checkbox"
              checked={isCovered || picked.has(id)}
              disabled={isCovered}
              onChange={() => flip(id)}
            />
            <code>
              {name}
              {isList && '[]'}
            </code>
            {inner.length === 0 && <span class="sample">{JSON.stringify(sample)}</span>}
          </label>
          {inner.length > 0 && (
            <Picks fields={inner} picked={picked} isCovered={isCovered || picked.has(id)} flip={flip} />
          )}
        </li>
      ))}
    </ul>
  );
}

/** Ticking fields of the last reply writes the `select` that keeps them. */
export function Picker({ value }: { value: Json }) {
  const root = useMemo(() => replyField([value]), [value]);
  const [picked, setPicked] = useState<ReadonlySet<string>>(new Set());
  if (root.fields.length === 0) return null;
  const flip = (id: string): void =>
    setPicked(new Set(picked.has(id) ? [...picked].filter((other) => other !== id) : [...picked, id]));
  const select = selectOf(root, picked);
  return (
    <Card kind="picker" title="Pick the fields that a model needs">
      <div class="sides">
        <div class="tree">
          <Picks fields={root.fields} picked={picked} isCovered={false} flip={flip} />
        </div>
        <div class="picked">
          <p class="soft">
            {select ? "For this tool's entry in the mapping:" : 'Tick some, and their select appears here.'}
          </p>
          {select && <Snippet text={`result:\n  select: ${scalar(select)}`} what="the select" />}
        </div>
      </div>
    </Card>
  );
}
