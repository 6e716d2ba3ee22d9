// The workbench: the report's page, kept up to date by its server, with a tab to try each tool.
import { render } from 'preact';
import { useEffect, useLayoutEffect, useMemo, useState } from 'preact/hooks';
import type { BenchIndex, BenchStatus, BenchTool } from '../workbench/messages.js';
import { App } from './app.js';
import { go, useRoute } from './route.js';
import './styles/page.css';
import './styles/try.css';
import { FixAction } from './findings-view.js';
import { REPORT_TABS, type Tab } from './tool-view.js';
import { api } from './try/api.js';
import { ApplyFix } from './try/apply.js';
import { followChange } from './try/attempt.js';
import { LearnView } from './try/learn-view.js';
import { ChangesNotice, MistakeNotice } from './try/notices.js';
import { TryView } from './try/try-view.js';

/** Asking again and again holds no connection open. A browser allows six for all its tabs together. */
const POLL_MS = 300;

const TABS: Tab<BenchTool>[] = [
  { id: 'try', label: 'Try it', View: TryView },
  { id: 'learn', label: 'Learn', View: LearnView },
  ...REPORT_TABS,
];

interface Live {
  status?: BenchStatus;
  bench?: BenchIndex;
  /** Why the server cannot be asked. */
  fault?: string;
}

function useLive(): Live {
  const [live, setLive] = useState<Live>({});
  useEffect(() => {
    let known: Live = {};
    const poll = async (): Promise<void> => {
      const before = known;
      try {
        const status = await api.status();
        known = { status, bench: status.revision === before.bench?.revision ? before.bench : await api.index() };
      } catch (error) {
        known = { ...before, fault: error instanceof Error ? error.message : String(error) };
      }
      if (known.fault !== before.fault || JSON.stringify(known.status) !== JSON.stringify(before.status))
        setLive(known);
      setTimeout(poll, POLL_MS);
    };
    void poll();
  }, []);
  return live;
}

function stateOf({ status, fault }: Live): [kind: string, label: string] {
  if (fault) return ['error', 'Stopped'];
  if (status?.isLoading) return ['warning', 'Loading'];
  if (status?.mistake) return ['error', 'Mistake'];
  if (status?.indexedPercent !== undefined) return ['warning', `Checking ${status.indexedPercent}%`];
  return ['ok', 'Watching'];
}

function StatusButton(live: Live) {
  const [kind, label] = stateOf(live);
  return (
    <button
      type="button"
      class={`small live ${kind}`}
      title="Saved files are loaded by themselves. Press to load everything again, remote definitions too."
      onClick={() => api.reload().catch(() => {})}
    >
      {label}
    </button>
  );
}

function Workbench() {
  const live = useLive();
  const { status, bench, fault } = live;
  const route = useRoute();
  const marks = useMemo(() => new Map(bench?.changes?.map(({ tool, kind }) => [tool, kind])), [bench]);
  useLayoutEffect(() => {
    for (const change of bench?.changes ?? []) {
      followChange(change);
      if (change.formerName === route.view) go({ ...route, view: change.tool }, 'replace');
    }
  }, [bench]);
  if (!bench) return <p class="empty">{fault ?? 'Loading…'}</p>;
  const mistake = fault ? { reason: fault } : status?.mistake;
  const notice = mistake ? (
    <MistakeNotice mistake={mistake} hasTools={bench.revision > 0} />
  ) : (
    bench.changes && <ChangesNotice key={bench.revision} changes={bench.changes} />
  );
  return (
    <App
      kind="workbench"
      index={bench.index}
      load={api.tool}
      tabs={TABS}
      marks={marks}
      isUnfinished={status?.indexedPercent !== undefined}
      status={<StatusButton {...live} />}
      notice={notice}
    />
  );
}

render(
  <FixAction.Provider value={ApplyFix}>
    <Workbench />
  </FixAction.Provider>,
  document.body.appendChild(document.createElement('div')),
);
