import { relative, resolve, sep } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { watchFiles } from '../../app/file-stamps.js';
import type { Project } from '../../app/project.js';
import { reportedTool } from '../../commands/report/reported-tool.js';
import { type ShownText, shownText } from '../../commands/report/shown-text.js';
import { messageOf, Rpc2McpError, SetupError } from '../../model/errors.js';
import type { Secrets } from '../../privacy/secrets.js';
import { RESULT_SELECT } from '../../results/select/select.js';
import { takesSelect } from '../../tools/result-select.js';
import { changesBetween, type ToolParts } from './changes.js';
import { firstIndex, indexProject } from './index-project.js';
import type { BenchIndex, BenchStatus, BenchTool, Mistake } from './messages.js';

export interface BenchOptions {
  /** Loads the project from its files as they are now. The bench closes it. */
  open(): Promise<Project>;
  /** Watched even while the project does not load. */
  files: readonly string[];
  toolset: string | undefined;
  secrets: Secrets;
  /** Called after each failed load, and each time the index of the tools is complete. */
  onNews(bench: Bench): void;
}

/** One load that worked. */
interface Generation {
  id: number;
  project: Project;
  shown: ShownText;
  /** What still uses the project, which is closed only once these have ended. */
  work: Set<Promise<unknown>>;
  /** Ends its indexing. */
  outdated: AbortController;
}

/** An index that takes longer is finished in the background, and the tools can be used meanwhile. */
const INDEX_PATIENCE_MS = 300;

const SELECT_FIELD = { type: 'string', description: "The caller's own JMESPath over the result. `@` gives all." };

const NO_TOOLS: BenchIndex = {
  revision: 0,
  index: { title: '', listedTokens: 0, usesSearch: false, tools: [], findings: [], rules: {} },
};

/** The file of a place such as `orders.yaml:12`. */
export const fileOf = (place = ''): string => place.replace(/(:\d+)+$/, '');

/** A project that is loaded anew whenever one of its files is saved. A mistake leaves the last good tools in place. */
export class Bench {
  /** The last load that worked. */
  #good: Generation | undefined;
  #index = NO_TOOLS;
  /** Of the last finished index, to tell what an edit changed. */
  #parts: ReadonlyMap<string, ToolParts> | undefined;
  #indexedPercent: number | undefined;
  #mistake: Mistake | undefined;
  /** Files that a mistake was found in. One may be new, and so unknown to the last good project. */
  readonly #filesWithMistakes = new Set<string>();
  #isLoading = false;
  #loading: Promise<void> = Promise.resolve();
  #stopWatching: (() => void) | undefined;
  #isClosed = false;

  constructor(private readonly options: BenchOptions) {}

  get status(): BenchStatus {
    const { revision } = this.#index;
    return { revision, isLoading: this.#isLoading, indexedPercent: this.#indexedPercent, mistake: this.#mistake };
  }

  get index(): BenchIndex {
    return this.#index;
  }

  get shown(): ShownText {
    return this.#current().shown;
  }

  /** Reads every file and remote definition, and then watches the files. */
  load(): Promise<void> {
    this.#loading = this.#loading.then(() => (this.#isClosed ? undefined : this.#load()));
    return this.#loading;
  }

  async tool(name: string): Promise<BenchTool> {
    const { project, shown } = this.#current();
    const endpoint = project.endpoint(this.options.toolset);
    const [tool, { catalog }] = [await endpoint.find(name), await endpoint.state()];
    const setting = { config: project.config, catalog, shown };
    // The form sends an enum's own values.
    const { schema } = tool.flattened;
    const properties = { ...schema.properties, ...(takesSelect(tool) && { [RESULT_SELECT]: SELECT_FIELD }) };
    return { ...reportedTool(tool, setting), form: shown.schema({ ...schema, properties }, ['enum']) };
  }

  /** Works with the last good tools. A load meanwhile does not cut the work short. */
  async use<T>(run: (project: Project, generation: number) => Promise<T>): Promise<T> {
    const { project, id, work } = this.#current();
    const running = run(project, id);
    work.add(running);
    try {
      return await running;
    } finally {
      work.delete(running);
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#loading;
    this.#stopWatching?.();
    await retire(this.#good);
  }

  #current(): Generation {
    if (this.#good) return this.#good;
    throw new SetupError('there are no tools yet', { remedy: 'Correct the mistake that the page shows.' });
  }

  async #load(): Promise<void> {
    const startedAt = Date.now();
    this.#stopWatching?.();
    this.#isLoading = true;
    try {
      await this.#adopt(await this.options.open());
    } catch (error) {
      this.#fail(error);
    }
    this.#isLoading = false;
    const files = [...this.options.files, ...this.#filesWithMistakes, ...(this.#good?.project.files() ?? [])];
    this.#stopWatching = watchFiles(
      () => files,
      startedAt,
      () => void this.load(),
    );
  }

  async #adopt(project: Project): Promise<void> {
    const { toolset, secrets } = this.options;
    const shown = await shownText(project, secrets).catch(async (error: unknown) => {
      await project.close();
      throw error;
    });
    const [former, outdated] = [this.#good, new AbortController()];
    this.#good = { id: (former?.id ?? 0) + 1, project, shown, work: new Set(), outdated };
    this.#mistake = undefined;
    this.#filesWithMistakes.clear();
    void retire(former);
    const indexing = this.use(() => this.#makeIndex(project, outdated.signal));
    await Promise.race([indexing, sleep(INDEX_PATIENCE_MS)]);
    if (this.#indexedPercent === undefined) return;
    const index = await firstIndex(project, toolset, this.#index.index);
    if (this.#indexedPercent !== undefined) this.#index = { revision: this.#index.revision + 1, index };
  }

  async #makeIndex(project: Project, signal: AbortSignal): Promise<void> {
    const { toolset, onNews, secrets } = this.options;
    const onProgress = (done: number, total: number): void => {
      if (!signal.aborted) this.#indexedPercent = Math.floor((100 * done) / total);
    };
    this.#indexedPercent = 0;
    try {
      const { index, parts } = await indexProject(project, { toolset, signal, onProgress, secrets });
      if (signal.aborted) return;
      const changes = this.#parts && changesBetween(this.#parts, parts);
      [this.#index, this.#parts] = [{ revision: this.#index.revision + 1, index, changes }, parts];
      onNews(this);
    } catch (error) {
      if (signal.aborted) return;
      this.#fail(error);
    }
    this.#indexedPercent = undefined;
  }

  #fail(error: unknown): void {
    this.#mistake = this.#mistakeOf(error);
    this.options.onNews(this);
  }

  #mistakeOf(error: unknown): Mistake {
    const { secrets } = this.options;
    if (!(error instanceof Rpc2McpError)) return { reason: secrets.mask(messageOf(error)) };
    const { place, reason, remedy } = error;
    if (place) this.#filesWithMistakes.add(fileOf(place));
    const shortPlace = place?.startsWith(resolve('.') + sep) ? relative('.', place) : place;
    return {
      place: shortPlace && secrets.mask(shortPlace),
      reason: secrets.mask(reason),
      remedy: remedy && secrets.mask(remedy),
    };
  }
}

async function retire(generation: Generation | undefined): Promise<void> {
  if (!generation) return;
  generation.outdated.abort();
  await Promise.allSettled(generation.work);
  await generation.project.close();
}
