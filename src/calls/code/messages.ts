// What the main thread and a worker tell each other. Values cross as JSON text, which is all that the sandbox reads.
import type { CodeLimits } from '../../tools/code/limits.js';

/** What became of a call that the code made. `text` is JSON, or an error's message. */
export interface Settlement {
  kind: 'settle';
  id: number;
  ok: boolean;
  text: string;
  /** Where a list of joined pages goes on. */
  cursor?: string | undefined;
}

export type ToWorker = { kind: 'run'; code: string; limits: CodeLimits } | Settlement;

/** Why a run ended without a result. */
export interface CodeFault {
  kind: 'fault';
  cause: 'syntax' | 'thrown' | 'stuck' | 'stack' | 'cpu' | 'memory' | 'calls' | 'logs';
  line?: number | undefined;
  /** What was thrown, as text. */
  message?: string | undefined;
  /** The call whose error the code let pass. */
  callId?: number | undefined;
}

/** `json` is absent where the code returned nothing. */
export type Ending = { kind: 'returned'; json: string | undefined } | CodeFault;

export type FromWorker =
  | { kind: 'started' }
  | { kind: 'call'; id: number; name: string; args: string }
  | { kind: 'log'; text: string }
  | Ending;
