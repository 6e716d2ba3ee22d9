import { useEffect, useState } from 'preact/hooks';
import type { ReportedFinding } from '../../../commands/report/report-format.js';
import type { Edit, ShownDraft } from '../../workbench/messages.js';
import { api } from './api.js';
import { Asking } from './asking.js';

function Diff({ hunks }: Pick<ShownDraft, 'hunks'>) {
  return (
    <div class="diff">
      {hunks.map(({ path, line, removed, added }, nth) => (
        <div key={nth}>
          <p class="soft">
            {path}:{line}
          </p>
          <pre>
            {removed.length > 0 && <del>{removed.map((text) => `- ${text}`).join('\n')}</del>}
            {added.length > 0 && <ins>{added.map((text) => `+ ${text}`).join('\n')}</ins>}
          </pre>
        </div>
      ))}
    </div>
  );
}

/** Shows what an edit would do to the files, and writes it on a second, deliberate press. */
export function Apply({ edit }: { edit: Edit }) {
  const [{ draft, fault, said }, setState] = useState<{ draft?: ShownDraft; fault?: string; said?: string }>({});
  const key = JSON.stringify(edit);
  useEffect(() => setState({}), [key]);
  const fail = (error: Error): void => setState({ fault: error.message });
  const show = (found: ShownDraft): void =>
    setState(found.hunks.length > 0 ? { draft: found } : { said: 'The files have this already.' });
  if (draft)
    return (
      <Asking
        no="Don't write"
        yes="Yes, write it"
        onNo={() => setState({})}
        onYes={() => {
          setState({ said: 'Writing…' });
          api.apply(draft.ticket).then(() => setState({ said: 'Written.' }), fail);
        }}
      >
        {draft.note && <p>{draft.note}</p>}
        <Diff hunks={draft.hunks} />
      </Asking>
    );
  return (
    <div class="sending apply">
      <button type="button" onClick={() => api.draft(edit).then(show, fail)}>
        Apply…
      </button>
      <output class={fault ? 'fault' : 'soft'}>{fault ?? said ?? 'Shows the diff first.'}</output>
    </div>
  );
}

/** `Apply` for a finding, with a field for each text that its fix leaves to a person. */
export function ApplyFix({ finding: { tool, rule, argument, blanks } }: { finding: ReportedFinding }) {
  const [words, setWords] = useState<Record<string, string>>({});
  if (!tool || !blanks) return null;
  return (
    <>
      {blanks.map((blank) => (
        <input
          key={blank}
          class="blank"
          aria-label={blank}
          placeholder={blank}
          value={words[blank] ?? ''}
          onInput={({ currentTarget }) => setWords({ ...words, [blank]: currentTarget.value })}
        />
      ))}
      <Apply edit={{ kind: 'fix', tool, rule, argument, words }} />
    </>
  );
}
