import { setTimeout as sleep } from 'node:timers/promises';
import type { Project } from '../app/project.js';
import { signInOf } from '../auth/entries.js';
import type { Config } from '../config/config.js';
import { messageOf, SetupError } from '../model/errors.js';
import type { Serving } from '../server/serving.js';
import { serveStdio } from '../server/stdio.js';
import { locksReleased } from '../store/store.js';

/** With stdin already closed, a wrong definition must still exit 2, and a stalled one must not hold the process. */
const LOAD_GRACE_MS = 3000;

export interface ServeFlags {
  http?: string | undefined;
  toolset?: string | undefined;
  allowUnauthenticated?: boolean | undefined;
}

/** Over HTTP, a grant is kept only if the person in the browser is the caller, and that takes both settings. */
function checkSignIns({ services, server }: Config): void {
  for (const { settings } of services) {
    const auth = signInOf(settings);
    const place = `services.${settings.name}.auth.signIn`;
    if (auth && !auth.match)
      throw new SetupError('over HTTP, a sign-in needs `match`, or anyone could be led to sign in for another caller', {
        place,
        remedy: 'Name the claims that must be equal, as in match: { user: email, caller: email }.',
      });
    if (auth && !server.auth)
      throw new SetupError('over HTTP, a sign-in needs callers that can be told apart', {
        place,
        remedy: 'Set server.auth, or serve on stdio.',
      });
  }
}

async function startServing(project: Project, flags: ServeFlags): Promise<Serving> {
  if (flags.http === undefined) return serveStdio(project, { toolset: flags.toolset });
  checkSignIns(project.config);
  const { listen } = await import('../server/http/listen.js');
  const listener = await listen(project, flags.http, flags);
  // The URL is the command's output, so no log level hides it.
  process.stderr.write(
    `${JSON.stringify({ time: new Date(), level: 'info', message: 'listening', urls: listener.urls })}\n`,
  );
  return listener;
}

/** Serves until stdin closes or a signal ends it. A second signal does not wait for calls in flight. */
export async function serve(project: Project, flags: ServeFlags): Promise<void> {
  const serving = await startServing(project, flags);
  let isStopping = false;
  const stop = (): void => {
    void (isStopping ? serving.close() : serving.drain());
    isStopping = true;
  };
  const reload = (): void => {
    project
      .reload()
      .catch((error: unknown) => project.log.write('error', 'reload failed', { error: messageOf(error) }));
  };
  process.on('SIGTERM', stop).on('SIGINT', stop).on('SIGHUP', reload);
  try {
    await serving.ready;
    const givenUp = serving.closed.then(() => sleep(LOAD_GRACE_MS, undefined, { ref: false }));
    await Promise.race([project.start(), givenUp]);
    await serving.closed;
  } finally {
    await serving.close();
    // A host sends SIGTERM soon after it has closed stdin, and that must not end a token refresh.
    await locksReleased(project.store.durable);
    process.off('SIGTERM', stop).off('SIGINT', stop).off('SIGHUP', reload);
  }
}
