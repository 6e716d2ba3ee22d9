import type { Handler } from './call.js';

/** The stage after which requests may leave. From here to its end, the call's progress is passed on. */
export function starting<Result>(next: Handler<Result>): Handler<Result> {
  return (call) => {
    call.hasStarted = true;
    if (!call.isForProgram) call.observer.started?.();
    return call.withProgress(next);
  };
}
