import { useMemo } from 'preact/hooks';
import { counted } from '../../../commands/wording.js';
import type { ShownBlock, ShownReply, ShownRequest } from '../../workbench/messages.js';
import { Card, CopyButton, JsonText, number, Snippet, Tag } from '../parts.js';
import type { Attempt, RequestAndReply, Run } from './attempt.js';
import { layOutJson, layOutMarkup } from './lay-out.js';
import { Picker } from './picker.js';

/** Of more requests than this, only the last starts open. */
const MAX_OPEN = 4;

function Body({ text }: { text: string }) {
  const json = useMemo(() => layOutJson(text), [text]);
  return json === undefined ? <pre class="code">{layOutMarkup(text)}</pre> : <JsonText text={json} />;
}

function Headers({ headers, isFolded }: { headers: Readonly<Record<string, unknown>>; isFolded: boolean }) {
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}`);
  if (lines.length === 0) return null;
  const all = <pre class="headers">{lines.join('\n')}</pre>;
  if (!isFolded) return all;
  return (
    <details class="folded-headers">
      <summary class="soft">Headers</summary>
      {all}
    </details>
  );
}

export function Wire({ wire, isFolded }: { wire: NonNullable<ShownRequest['wire']>; isFolded: boolean }) {
  return (
    <>
      <pre class="line">{wire.line}</pre>
      <Headers headers={wire.headers} isFolded={isFolded} />
      {wire.body && <Body text={wire.body} />}
    </>
  );
}

function ReplyText({ reply: { headers, text, isCut } }: { reply: ShownReply }) {
  return (
    <>
      <Headers headers={headers} isFolded />
      <Body text={text} />
      {isCut && <p class="soft">Only the first {number(text.length)} characters are shown.</p>}
    </>
  );
}

function ExchangeView({ exchange, isOpen, isOver }: { exchange: RequestAndReply; isOpen: boolean; isOver: boolean }) {
  const { nth, step, wire, reply } = exchange;
  return (
    <details class="exchange" open={isOpen}>
      <summary>
        <b>{step ? `Step ${step}` : `Request ${number(nth)}`}</b>{' '}
        {reply && <Tag kind={reply.ok ? 'ok' : 'error'}>{reply.status}</Tag>}{' '}
        {reply && <span class="soft">{counted(reply.tokens, 'token')}</span>}
      </summary>
      <div class="sides">
        <div class="asked-for">
          {wire ? <Wire wire={wire} isFolded /> : <p class="soft">It follows a link or a job from an earlier reply.</p>}
        </div>
        <div class="reply">
          {reply ? <ReplyText reply={reply} /> : <p class="soft">{isOver ? 'No reply was used.' : 'Waiting…'}</p>}
        </div>
      </div>
    </details>
  );
}

/** Each request beside its reply, in order, with the steps that sent none in their places. */
function Exchanges({ run: { exchanges, steps, outcome, isOver } }: { run: Run }) {
  const last = exchanges.at(-1);
  const view = (exchange: RequestAndReply) => (
    <ExchangeView
      key={exchange.nth}
      exchange={exchange}
      isOpen={exchanges.length <= MAX_OPEN || exchange === last}
      isOver={isOver || exchange !== last}
    />
  );
  const stepOf = (exchange: RequestAndReply | undefined): string => exchange?.step?.split(' ')[0] ?? '';
  const isWhole = (last?.nth ?? 0) === exchanges.length;
  const ofStep = (name: string, at: number) => {
    const own = exchanges.filter((exchange) => stepOf(exchange) === name);
    if (own.length > 0) return own.map(view);
    const isPassed = at < steps.indexOf(stepOf(last)) || outcome?.status === 'ok';
    if (!isWhole || !(isPassed || isOver)) return null;
    return (
      <p key={name} class="exchange skipped">
        <b>Step {name}</b> <Tag>{isPassed ? 'skipped' : 'not run'}</Tag>
      </p>
    );
  };
  return (
    <Card kind="exchanges" title="What was sent, and the service's reply">
      {steps.length > 0 ? steps.map(ofStep) : exchanges.map(view)}
      {!last && <p class="soft">{isOver ? 'Nothing was sent.' : 'Waiting…'}</p>}
      {!isWhole && <p class="soft">Of {counted(last?.nth ?? 0, 'request')}, the first ones and the last are shown.</p>}
    </Card>
  );
}

function Block({ block }: { block: ShownBlock }) {
  if (block.kind === 'text') return <Body text={block.text} />;
  if (!block.image) return <p class="soft">A file of type {block.mediaType}.</p>;
  return <img alt="The result" src={`data:${block.mediaType};base64,${block.image}`} />;
}

function Result({ run: { outcome, replyTokens } }: { run: Run }) {
  const [first] = outcome?.blocks ?? [];
  const aside = outcome && (
    <>
      <Tag kind={outcome.isError ? 'error' : 'ok'}>{outcome.status}</Tag>
      <span>{number(outcome.ms)} ms</span>
      <span>
        <span class="tokens">{counted(outcome.tokens, 'token')}</span>; the service sent{' '}
        <span class="tokens">{number(replyTokens)}</span>
      </span>
      {first?.kind === 'text' && <CopyButton text={first.text} what="the result" />}
    </>
  );
  return (
    <Card kind="result" title="What a model gets" aside={aside}>
      {!outcome && <p class="soft">Waiting…</p>}
      {outcome?.blocks.map((block, nth) => (
        <Block key={nth} block={block} />
      ))}
      {outcome?.signInUrl && (
        <p>
          <a href={outcome.signInUrl} target="_blank" rel="noreferrer">
            Sign in
          </a>
          , and then send again.
        </p>
      )}
      {outcome?.test && (
        <details class="fix as-test">
          <summary>This call as a test</summary>
          <p class="soft">
            For the list under <code>tests:</code> in <code>rpc2mcp.test.yaml</code>. Its values are made up, except
            those that the mapping has or the call needs.
          </p>
          <Snippet text={outcome.test} what="the test" />
        </details>
      )}
    </Card>
  );
}

export function RunView({ run, attempt }: { run: Run; attempt: Attempt }) {
  const { outcome, fault } = run;
  if (fault) return <p class="card fault">{fault}</p>;
  return (
    <>
      {run.isOutdated && (
        <p class="outdated">This is from before the tool changed. Send again to see what it gives now.</p>
      )}
      <div class="sides">
        <Result run={run} />
        {outcome?.selectable !== undefined && <Picker value={outcome.selectable} attempt={attempt} />}
      </div>
      <Exchanges key={run.call} run={run} />
    </>
  );
}
