import { useLayoutEffect, useState } from 'preact/hooks';
import { counted } from '../../../commands/wording.js';
import type { BenchTool, LearnEvent } from '../../workbench/messages.js';
import { Card } from '../parts.js';
import { api } from './api.js';
import { Apply } from './apply.js';
import { Asking } from './asking.js';
import { type Attempt, useAttempt } from './attempt.js';

type Standing = LearnEvent | { type: 'fault'; text: string } | undefined;

/** Where each tool's learning stands, so that a look at another tab loses no proposal. */
const standings = new Map<string, Standing>();
let redraw: (() => void) | undefined;

function setStanding(tool: string, standing: Standing): void {
  standings.set(tool, standing);
  redraw?.();
}

/** Without a ticket, the server only tells its plan. */
async function learn({ tool, args }: Attempt, ticket?: string): Promise<void> {
  setStanding(tool, { type: 'progress', progress: 0 });
  try {
    for await (const event of await api.learn({ tool, args, ticket })) setStanding(tool, event);
  } catch (error) {
    setStanding(tool, { type: 'fault', text: error instanceof Error ? error.message : String(error) });
  }
}

/** Runs `learn` for one tool, and shows each proposal with its evidence. */
export function LearnView({ tool }: { tool: BenchTool }) {
  const [{ name }, attempt] = [tool, useAttempt(tool)];
  const [, setDrawn] = useState({});
  useLayoutEffect(() => {
    redraw = () => setDrawn({});
  }, []);
  const now = standings.get(name);
  const isRunning = now?.type === 'progress';
  return (
    <>
      <Card kind="learn" title="Learn from real replies">
        <p class="soft">
          It reads through this tool, and proposes what a mapping needs: the envelope, paging, a view, dates and private
          fields. If the tool needs an id, type one under Try it first.
        </p>
        {now?.type === 'question' ? (
          <Asking
            no="Don't read"
            yes="Yes, read"
            onNo={() => setStanding(name, undefined)}
            onYes={() => learn(attempt, now.ticket)}
          >
            <p>{now.question}</p>
          </Asking>
        ) : (
          <div class="sending">
            <button type="button" class="primary" disabled={isRunning} onClick={() => learn(attempt)}>
              Learn
            </button>
            {isRunning && <progress />}
            <output class="soft">{isRunning ? counted(now.progress, 'request') : 'Shows its plan first.'}</output>
          </div>
        )}
        {now?.type === 'fault' && <pre class="fault report">{now.text}</pre>}
        {now?.type === 'learned' && (
          <pre class="report">
            {now.report}
            {now.proposals.length === 0 && '\nNothing new to propose.'}
          </pre>
        )}
      </Card>
      {now?.type === 'learned' &&
        now.proposals.map(({ id, kind, evidence }) => (
          <Card key={id} kind="proposal" title={`Proposal: ${kind}`}>
            <p>{evidence}</p>
            <Apply edit={{ kind: 'proposal', tool: name, id }} />
          </Card>
        ))}
    </>
  );
}
