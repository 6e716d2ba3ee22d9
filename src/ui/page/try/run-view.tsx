import { useMemo, useState } from 'preact/hooks';
import { counted } from '../../../commands/wording.js';
import type { ShownBlock, ShownOutcome } from '../../workbench/messages.js';
import { Card, CopyButton, JsonText, number, Tag } from '../parts.js';
import type { Run } from './attempt.js';
import { layOutJson, layOutMarkup } from './lay-out.js';
import { Picker } from './picker.js';

export function Body({ text }: { text: string }) {
  const json = useMemo(() => layOutJson(text), [text]);
  return json === undefined ? <pre class="code">{layOutMarkup(text)}</pre> : <JsonText text={json} />;
}

export function HeaderLines({ headers }: { headers: Readonly<Record<string, unknown>> }) {
  return (
    <pre class="headers">
      {Object.entries(headers)
        .map(([name, value]) => `${name}: ${value}`)
        .join('\n')}
    </pre>
  );
}

export function FoldedHeaders({ headers }: { headers: Readonly<Record<string, unknown>> }) {
  if (Object.keys(headers).length === 0) return null;
  return (
    <details class="folded-headers">
      <summary class="soft">Headers</summary>
      <HeaderLines headers={headers} />
    </details>
  );
}

function Replies({ run: { replies, replyTokens, isOver } }: { run: Run }) {
  const [chosen, choose] = useState<number>();
  const at = Math.min(chosen ?? replies.length, replies.length - 1);
  const reply = replies[at];
  const aside = reply && (
    <>
      {replies.length > 1 && (
        <select
          aria-label="Which reply"
          value={at}
          onChange={({ currentTarget }) => choose(Number(currentTarget.value))}
        >
          {replies.map(({ nth, step }, place) => (
            <option key={place} value={place}>
              {nth} of {replies.at(-1)?.nth}
              {step && `: ${step}`}
            </option>
          ))}
        </select>
      )}
      <Tag kind={reply.ok ? 'ok' : 'error'}>{reply.status}</Tag>
      <span class="tokens">
        {counted(replyTokens, 'token')}
        {replies.length > 1 && ' in all'}
      </span>
    </>
  );
  return (
    <Card kind="reply" title="The service's reply" aside={aside}>
      {!reply && <p class="soft">{isOver ? 'None came.' : 'Waiting…'}</p>}
      {reply && <FoldedHeaders headers={reply.headers} />}
      {reply && <Body text={reply.text} />}
      {reply?.isCut && <p class="soft">Only the first {number(reply.text.length)} characters are shown.</p>}
    </Card>
  );
}

function Block({ block }: { block: ShownBlock }) {
  if (block.kind === 'text') return <Body text={block.text} />;
  if (!block.image) return <p class="soft">A file of type {block.mediaType}.</p>;
  return <img alt="The result" src={`data:${block.mediaType};base64,${block.image}`} />;
}

function Result({ outcome }: { outcome: ShownOutcome | undefined }) {
  const [first] = outcome?.blocks ?? [];
  const aside = outcome && (
    <>
      <Tag kind={outcome.isError ? 'error' : 'ok'}>{outcome.status}</Tag>
      <span>{number(outcome.ms)} ms</span>
      <span class="tokens">{counted(outcome.tokens, 'token')}</span>
      {first?.kind === 'text' && <CopyButton text={first.text} what="the result" />}
    </>
  );
  return (
    <Card kind="result" title="What a model gets" aside={aside}>
      {!outcome && <p class="soft">Waiting…</p>}
      {outcome?.blocks.map((block, nth) => (
        <Block key={nth} block={block} />
      ))}
    </Card>
  );
}

export function RunView({ run }: { run: Run }) {
  const { outcome, fault } = run;
  if (fault) return <p class="card fault">{fault}</p>;
  return (
    <>
      {run.isOutdated && (
        <p class="outdated">This is from before the tool changed. Send again to see what it gives now.</p>
      )}
      <div class="sides">
        <Replies key={run.call} run={run} />
        <Result outcome={outcome} />
      </div>
      {outcome?.selectable !== undefined && <Picker value={outcome.selectable} />}
    </>
  );
}
