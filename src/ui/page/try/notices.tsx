import { useState } from 'preact/hooks';
import { counted } from '../../../commands/wording.js';
import type { Mistake, ToolChange } from '../../workbench/messages.js';
import { Advice, Tag } from '../parts.js';
import { hrefOf, toView, useRoute } from '../route.js';

const MAX_LISTED = 50;

export function MistakeNotice({ mistake, hasTools }: { mistake: Mistake; hasTools: boolean }) {
  const { place, reason, remedy = '' } = mistake;
  return (
    <div class="notice mistake error" role="alert">
      <p>
        {place && <code class="where">{place}</code>} <Advice text={reason} />
      </p>
      <p class="soft">
        <Advice text={remedy} /> {hasTools ? 'Below are the last good tools.' : 'The tools appear once this is mended.'}
      </p>
    </div>
  );
}

function Change({ change: { tool, kind, formerName, parts }, href }: { change: ToolChange; href: string }) {
  return (
    <li>
      <Tag kind="mark">{kind}</Tag> {formerName && <code>{formerName} → </code>}
      <code>{kind === 'removed' ? tool : <a href={href}>{tool}</a>}</code>
      <ul>
        {parts.map(({ name, before, after }) => (
          <li key={name}>
            <span class="soft">{name}</span> {before !== undefined && <del>{before}</del>}{' '}
            {after !== undefined && <ins>{after}</ins>}
          </li>
        ))}
      </ul>
    </li>
  );
}

/** What the last save did. It stays until it is closed, or the next one takes its place. */
export function ChangesNotice({ changes }: { changes: readonly ToolChange[] }) {
  const route = useRoute();
  const [isClosed, setClosed] = useState(false);
  if (isClosed) return null;
  const openFirst = changes.toSorted((a, b) => Number(b.tool === route.view) - Number(a.tool === route.view));
  return (
    <div class="notice changes mark" role="status">
      <button type="button" class="small" onClick={() => setClosed(true)}>
        Close
      </button>
      <ul>
        {openFirst.slice(0, MAX_LISTED).map((change) => (
          <Change key={change.tool} change={change} href={hrefOf(toView(route, change.tool))} />
        ))}
      </ul>
      {changes.length === 0 && <p>Loaded again. No tool changed.</p>}
      {changes.length > MAX_LISTED && (
        <p class="soft">And {counted(changes.length - MAX_LISTED, 'more tool')}, marked in the list.</p>
      )}
    </div>
  );
}
