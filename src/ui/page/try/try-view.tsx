import type { TargetedKeyboardEvent } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { BenchTool, Preview, ShownRequest } from '../../workbench/messages.js';
import { Card, number } from '../parts.js';
import { api } from './api.js';
import { Asking } from './asking.js';
import { type Attempt, useAttempt } from './attempt.js';
import { Fields } from './form.js';
import { RunView, Wire } from './run-view.js';

const PREVIEW_DELAY_MS = 80;

function Arguments({ tool, attempt }: { tool: BenchTool; attempt: Attempt }) {
  const [wantsJson, setWantsJson] = useState(false);
  const value = attempt.values;
  const isJson = wantsJson || !value;
  const modes = (
    <div class="segments">
      <button type="button" aria-pressed={!isJson} disabled={!value} onClick={() => setWantsJson(false)}>
        Form
      </button>
      <button type="button" aria-pressed={isJson} onClick={() => setWantsJson(true)}>
        JSON
      </button>
    </div>
  );
  return (
    <Card kind="arguments" title="Arguments" aside={modes}>
      {isJson ? (
        <textarea
          aria-label="Arguments as JSON"
          rows={10}
          spellcheck={false}
          value={attempt.args}
          onInput={({ currentTarget }) => {
            setWantsJson(true);
            attempt.type(currentTarget.value);
          }}
        />
      ) : (
        <Fields schema={tool.form} value={value} onChange={(args) => attempt.type(JSON.stringify(args, null, 2))} />
      )}
    </Card>
  );
}

/** The request for these arguments. A new `tool` of the same name means that the mapping has changed. */
function usePreview(tool: BenchTool, args: string): Preview | undefined {
  const [preview, setPreview] = useState<Preview>();
  useEffect(() => {
    let isWanted = true;
    const timer = setTimeout(async () => {
      const found = await api.preview({ tool: tool.name, args }).catch((error: Error) => ({ fault: error.message }));
      if (isWanted) setPreview(found);
    }, PREVIEW_DELAY_MS);
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [tool, args]);
  return preview;
}

function WireRequest({ step, wire, unknown }: ShownRequest) {
  // Most such values stand in the body already, as `<EXPRESSION>`.
  const unmarked = Object.entries(unknown).filter(([, source]) => !wire?.body?.includes(`<${source}>`));
  const decided = unmarked.map(([path, source]) => `${path} ← ${source}`);
  return (
    <div class="wire-request">
      {step && <p class="step">Step {step}</p>}
      {wire && <Wire wire={wire} isFolded={step !== undefined} />}
      {decided.length > 0 && <pre class="sent">{decided.join('\n')}</pre>}
    </div>
  );
}

/** Send, then what takes its place: a question, or progress. The keyboard's focus follows. */
function Sending({ tool, attempt }: { tool: BenchTool; attempt: Attempt }) {
  const { question, run } = attempt;
  const isRunning = run?.isOver === false;
  const button = useRef<HTMLButtonElement>(null);
  const wasAsked = useRef(false);
  useLayoutEffect(() => {
    if (wasAsked.current && document.activeElement === document.body) button.current?.focus({ preventScroll: true });
    wasAsked.current = question !== undefined;
  }, [question]);
  if (question)
    return (
      <Asking
        no="Don't send"
        yes="Yes, send it"
        onNo={() => attempt.dismiss()}
        onYes={() => attempt.send(question.ticket)}
      >
        <p>{question.question}</p>
      </Asking>
    );
  const { progress, total, message } = run?.progress ?? {};
  const count = progress === undefined ? '' : `${number(progress)}${total ? ` of ${number(total)}` : ''}`;
  const hint = tool.access === 'read' ? 'Makes the real call.' : 'This tool writes, so you are asked once more.';
  return (
    <div class="sending">
      <button type="button" class="primary" ref={button} aria-disabled={isRunning} onClick={() => attempt.send()}>
        Send
      </button>
      {isRunning && (
        <>
          <button type="button" onClick={() => attempt.cancel()}>
            Cancel
          </button>
          {total ? <progress key="known" value={progress} max={total} /> : <progress key="unknown" />}
        </>
      )}
      <output class="soft">{isRunning ? [count, message].filter(Boolean).join(' · ') : hint}</output>
    </div>
  );
}

/** A form beside the request that it makes, and below them what came back. */
export function TryView({ tool }: { tool: BenchTool }) {
  const attempt = useAttempt(tool);
  const preview = usePreview(tool, attempt.args);
  const results = useRef<HTMLDivElement>(null);
  const outcome = attempt.run?.outcome;
  const seen = useRef(outcome);
  useLayoutEffect(() => {
    if (outcome && outcome !== seen.current)
      results.current?.querySelector('.sides')?.scrollIntoView({ block: 'nearest' });
  }, [outcome]);
  const onKeyDown = (event: TargetedKeyboardEvent<HTMLElement>): void => {
    // In a one-line field, Enter sends and Shift+Enter breaks the line. An input method uses Enter for itself.
    const isInLine = event.target instanceof Element && event.target.matches('[rows="1"]') && !event.shiftKey;
    if (event.key === 'Enter' && !event.isComposing && (event.ctrlKey || event.metaKey || isInLine))
      void attempt.send();
    else if (event.key === 'Escape' && attempt.question) attempt.dismiss();
    else return;
    event.preventDefault();
  };
  const hasSteps = tool.requests.some(({ step }) => step);
  const title = tool.requests.length > 1 ? 'The first request' : 'The request';
  return (
    <>
      <form class="sides" onKeyDown={onKeyDown} onSubmit={(event) => event.preventDefault()}>
        <Arguments tool={tool} attempt={attempt} />
        <Card
          kind="request"
          title={hasSteps ? 'The request of each step' : title}
          aside={preview && 'fault' in preview ? 'what a model would be told' : 'secrets are masked'}
        >
          <div class="wire-text">
            {preview && 'fault' in preview && <pre class="lacking">{preview.fault}</pre>}
            {preview &&
              'requests' in preview &&
              preview.requests.map((request) => <WireRequest key={request.step} {...request} />)}
          </div>
          <Sending tool={tool} attempt={attempt} />
        </Card>
      </form>
      <div ref={results}>{attempt.run && <RunView run={attempt.run} attempt={attempt} />}</div>
    </>
  );
}
