/** `server.limits.code`. All but `runs` are for one run. */
export interface CodeLimits {
  /** Time in which the code computes. Waiting for a tool does not count. */
  cpuMs: number;
  memoryBytes: number;
  calls: number;
  logs: number;
  /** Runs at one time in this process. */
  runs: number;
}

export const DEFAULT_CODE_LIMITS: CodeLimits = {
  cpuMs: 5000,
  memoryBytes: 64 * 2 ** 20,
  calls: 100,
  logs: 10_000,
  runs: 16,
};

export const MIN_CODE_MEMORY = 2 ** 20;
/** QuickJS can address 2 GB, for the code and itself together. */
export const MAX_CODE_MEMORY = 2 ** 30;
