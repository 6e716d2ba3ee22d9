// What the workbench's server and its page say to each other. The browser's code imports this file.
import type { Hunk } from '../../commands/hunk.js';
import type { ReportedTool, ReportIndex } from '../../commands/report/report-format.js';
import type { Json, JsonObject } from '../../model/json.js';

/** Why the files as they are now give no tools. */
export interface Mistake {
  place?: string | undefined;
  reason: string;
  remedy?: string | undefined;
}

/** `GET /api/status`, which the page asks for again and again. */
export interface BenchStatus {
  /** Of the newest index; 0 before any. */
  revision: number;
  isLoading: boolean;
  /** Set while the index lacks the newest findings and token counts. */
  indexedPercent?: number | undefined;
  mistake?: Mistake | undefined;
}

export interface ToolChange {
  tool: string;
  kind: 'added' | 'removed' | 'renamed' | 'changed';
  formerName?: string;
  /** A part with no `before` is new, and one with no `after` is gone. */
  parts: { name: string; before?: string | undefined; after?: string | undefined }[];
}

/** `GET /api/index`: the last good tools, and how they differ from those before. */
export interface BenchIndex {
  revision: number;
  index: ReportIndex;
  /** Absent at the start, and while the index is not finished. */
  changes?: ToolChange[] | undefined;
}

/** `GET /api/tool?name=…` */
export interface BenchTool extends ReportedTool {
  /** The schema for its form, which is the same in every profile. */
  form: JsonObject;
}

/** The body of `POST /api/preview`, `/api/call` and `/api/learn`. */
export interface Trial {
  tool: string;
  /** JSON text, so that long integers keep their digits. */
  args: string;
  /** From a `question`, once the person has said yes. */
  ticket?: string | undefined;
}

export interface ShownRequest {
  /** Such as `notify, for each of steps.find.contacts`. Only a tool with steps has it. */
  step?: string | undefined;
  /** Absent where the protocol cannot write the request before the earlier steps have run. */
  wire?: { line: string; headers: Record<string, string>; body?: string | undefined } | undefined;
  /** The expression of each field that earlier steps decide, by its path. */
  unknown: Record<string, string>;
}

export type Preview = { requests: ShownRequest[] } | { fault: string };

export interface ShownReply {
  /** Such as `notify 2/3`. */
  step?: string | undefined;
  status: string;
  ok: boolean;
  headers: JsonObject;
  text: string;
  /** Of the whole reply, also where `text` is cut. */
  tokens: number;
  isCut: boolean;
}

export type ShownBlock = { kind: 'text'; text: string } | { kind: 'file'; mediaType: string; image?: string };

export interface ShownOutcome {
  status: string;
  isError: boolean;
  blocks: ShownBlock[];
  tokens: number;
  ms: number;
  /** What a `view` would read, with long lists and texts shortened. */
  selectable?: Json | undefined;
  /** The call as an item of a test file, where its replies can be written down. */
  test?: string | undefined;
  /** Where the person must sign in before the call can run. */
  signInUrl?: string | undefined;
}

/** What a person must agree to. Sending the same again with its ticket is the yes. */
export interface Question {
  type: 'question';
  question: string;
  ticket: string;
}

/** `POST /api/call` answers with one of these on each line. A `question` or an `outcome` is the last. */
export type CallEvent =
  | Question
  /** `POST /api/cancel?call=…` takes this id. */
  | { type: 'started'; call: string; steps: string[] }
  | { type: 'progress'; progress: number; total?: number; message?: string }
  /** A request as it leaves. The next reply, if one comes, is to it. */
  | { type: 'request'; request: ShownRequest }
  | { type: 'reply'; reply: ShownReply }
  | { type: 'outcome'; outcome: ShownOutcome };

export interface ShownProposal {
  id: string;
  kind: string;
  evidence: string;
}

/** `POST /api/learn` answers with one of these on each line. `progress` counts requests. */
export type LearnEvent =
  Question | { type: 'progress'; progress: number } | { type: 'learned'; report: string; proposals: ShownProposal[] };

/** The body of `POST /api/draft`. It names a change, and the server works out its lines and its files. */
export type Edit =
  | { kind: 'view'; tool: string; view: string }
  /** `words` fill the finding's `blanks`. */
  | { kind: 'fix'; tool: string; rule: string; argument?: string | undefined; words: Record<string, string> }
  | { kind: 'proposal'; tool: string; id: string };

/** What an edit would do. `POST /api/apply?ticket=…` writes it. */
export interface ShownDraft {
  hunks: (Hunk & { path: string })[];
  note?: string | undefined;
  ticket: string;
}
