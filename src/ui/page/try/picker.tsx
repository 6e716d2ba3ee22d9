import { useMemo } from 'preact/hooks';
import { scalar } from '../../../commands/init/yaml-text.js';
import type { Json } from '../../../model/json.js';
import { Card, Snippet } from '../parts.js';
import { Apply } from './apply.js';
import type { Attempt } from './attempt.js';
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

/** Ticking fields of the last result writes the `view` that keeps them. */
export function Picker({ value, attempt }: { value: Json; attempt: Attempt }) {
  const root = useMemo(() => replyField([value]), [value]);
  if (root.fields.length === 0) return null;
  const ticks = attempt.typed.picked;
  const flip = (id: string): void =>
    attempt.keep({ picked: ticks.includes(id) ? ticks.filter((other) => other !== id) : [...ticks, id] });
  const picked = new Set(ticks);
  const view = selectOf(root, picked);
  return (
    <Card kind="picker" title="Pick the fields that a model needs">
      <div class="tree">
        <Picks fields={root.fields} picked={picked} isCovered={false} flip={flip} />
      </div>
      <div class="picked">
        {!view && (
          <p class="soft">Tick some, and their view appears here. A caller's own select still gets the rest.</p>
        )}
        {view && <Snippet text={`view: ${scalar(view)}`} what="the view" />}
        {view && <Apply edit={{ kind: 'view', tool: attempt.tool, view }} />}
      </div>
    </Card>
  );
}
