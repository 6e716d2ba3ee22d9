import { SetupError, UnsentError } from '../../../model/errors.js';
import { socketFault } from '../../../wire/sockets.js';
import type { Presence } from '../registry/presence.js';
import type { Watcher } from '../registry/registry.js';
import type { ZooKeeperTarget } from '../target.js';
import { PermissionError, ZooKeeperSession } from './session.js';

const RECONNECT_AFTER_MS = 1000;

/** The nodes of a ZooKeeper ensemble, read through whichever server answers. A missing node reads as empty. */
export class ZooKeeper {
  readonly #watchers = new Map<string, Set<Watcher>>();
  /** What is watched is read once for all its watchers. */
  readonly #children = new Map<string, Promise<string[]>>();
  readonly #data = new Map<string, Promise<Buffer>>();
  #session: Promise<ZooKeeperSession> | undefined;
  #retryTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly target: ZooKeeperTarget,
    private readonly presence: Presence,
  ) {}

  children(path: string, watcher?: Watcher): Promise<string[]> {
    return this.#read(this.#children, path, watcher, (session, full) => session.children(full, Boolean(watcher)));
  }

  data(path: string, watcher?: Watcher): Promise<Buffer> {
    return this.#read(this.#data, path, watcher, (session, full) => session.data(full, Boolean(watcher)));
  }

  /** Ends all watches. A later read connects again. */
  close(): void {
    clearTimeout(this.#retryTimer);
    this.#watchers.clear();
    this.#session?.then(
      (session) => session.close(),
      () => {},
    );
    this.#forgetSession();
  }

  async #read<T>(
    cache: Map<string, Promise<T>>,
    path: string,
    watcher: Watcher | undefined,
    read: (session: ZooKeeperSession, fullPath: string) => Promise<T>,
  ): Promise<T> {
    const full = this.target.chroot + path;
    const value = cache.get(full) ?? this.#connected().then((session) => read(session, full));
    if (watcher) {
      this.#watchers.set(full, (this.#watchers.get(full) ?? new Set<Watcher>()).add(watcher));
      cache.set(full, value);
    }
    try {
      return await value;
    } catch (error) {
      if (cache.get(full) === value) cache.delete(full);
      throw this.#explain(error);
    }
  }

  #explain(error: unknown): Error {
    if (error instanceof PermissionError) {
      return new SetupError(`the registry does not allow reading ${error.message}`, {
        place: this.presence.place,
        remedy: 'Give a user and password that may, as in zookeeper://USER:PASSWORD@HOST:2181.',
      });
    }
    return new UnsentError(`the registry cannot be read (${socketFault(error)})`, {
      place: this.presence.place,
      remedy: 'Check that ZooKeeper is running and can be reached from here.',
    });
  }

  #connected(): Promise<ZooKeeperSession> {
    if (this.#session) return this.#session;
    const opening = this.#openAny();
    this.#session = opening;
    const whileCurrent = (step: () => void): void => void (this.#session === opening && step());
    opening.then(
      async (session) => {
        whileCurrent(() => this.#returned());
        const fault = await session.ended;
        whileCurrent(() => this.#lost(fault));
      },
      (error: unknown) => whileCurrent(() => this.#lost(socketFault(error))),
    );
    return opening;
  }

  async #openAny(): Promise<ZooKeeperSession> {
    const { servers, login } = this.target;
    const first = Math.floor(Math.random() * servers.length);
    let failure: unknown;
    for (const server of [...servers.slice(first), ...servers.slice(0, first)]) {
      try {
        return await ZooKeeperSession.open(server, login, (path) => this.#changed(path));
      } catch (error) {
        failure = error;
      }
    }
    throw failure;
  }

  #changed(path: string): void {
    const watchers = this.#watchers.get(path) ?? [];
    for (const known of [this.#watchers, this.#children, this.#data]) known.delete(path);
    for (const watcher of watchers) watcher();
  }

  #forgetSession(): void {
    this.#session = undefined;
    this.#children.clear();
    this.#data.clear();
  }

  #lost(cause: string): void {
    this.#forgetSession();
    if (this.#watchers.size === 0) return;
    this.presence.lost(cause);
    clearTimeout(this.#retryTimer);
    this.#retryTimer = setTimeout(() => void this.#connected(), RECONNECT_AFTER_MS).unref();
  }

  /** Watches end with their session, so all that was watched is read again. */
  #returned(): void {
    if (!this.presence.found()) return;
    const watchers = new Set([...this.#watchers.values()].flatMap((set) => [...set]));
    this.#watchers.clear();
    for (const watcher of watchers) watcher();
  }
}
