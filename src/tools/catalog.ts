import { SetupError, UnknownNameError } from '../model/errors.js';
import { nearest } from '../model/suggest.js';
import type { Profile } from '../schema/profiles.js';
import type { ServiceTool } from './build-tools.js';
import { ConvertedTool } from './converted-tool.js';
import { publishWithSelect } from './result-select.js';
import type { SearchIndex } from './search/index.js';
import { StepsTool } from './steps/steps-tool.js';
import type { PublishedTool } from './tool.js';
import { estimateTokens, type Tool } from './tool.js';
import { withHash } from './tool-names.js';

export const DISCOVERY_MODES = ['auto', 'list', 'search', 'code'] as const;
export type Discovery = (typeof DISCOVERY_MODES)[number];
/** How tools are offered, once `auto` is decided. */
export type ListingMode = Exclude<Discovery, 'auto'>;

/** Above either, a full list crowds the model's context and its choices get worse. */
export const MAX_LISTED_TOOLS = 80;
export const MAX_LISTED_TOKENS = 20_000;
/** OpenAI, Cursor and VS Code take no more. */
export const MAX_HOST_TOOLS = 128;

/** For a tool whose name another service has too. */
export function distinctName(tool: ServiceTool): string {
  const { name, serviceName } = tool;
  return withHash(name, tool instanceof StepsTool ? serviceName : `${serviceName} ${tool.operation.id}`);
}

export function withDistinctName(tool: ServiceTool): ServiceTool {
  return tool instanceof StepsTool
    ? new StepsTool(distinctName(tool), tool.written, tool.source)
    : new ConvertedTool(distinctName(tool), tool.operation, tool.source, tool.ownRules);
}

/** Joins the tools of all services. A hand-written tool replaces the converted one of its name. */
export function joinTools(converted: readonly ServiceTool[], handWritten: readonly Tool[]): Tool[] {
  const replaced = new Set(handWritten.map(({ name }) => name));
  const uses = new Map<string, number>();
  for (const { name } of converted) uses.set(name, (uses.get(name) ?? 0) + 1);
  const distinct = converted.map((tool) => (uses.get(tool.name) === 1 ? tool : withDistinctName(tool)));
  return [...handWritten, ...distinct.filter(({ name }) => !replaced.has(name))];
}

/** The tools of one endpoint at one moment. */
export class Catalog {
  readonly #byName: ReadonlyMap<string, Tool>;
  #published: readonly PublishedTool[] | undefined;
  #index: Promise<SearchIndex> | undefined;

  constructor(
    readonly tools: readonly Tool[],
    readonly profile: Profile,
    private readonly onBroken: (tool: Tool, error: SetupError) => void,
  ) {
    this.#byName = new Map(tools.map((tool) => [tool.name, tool]));
  }

  get(name: string): Tool | undefined {
    return this.#byName.get(name);
  }

  unknown(name: string): UnknownNameError {
    const match = nearest(name, this.#byName.keys());
    return new UnknownNameError(`There is no tool ${name.slice(0, 100)}`, {
      remedy: match ? `Did you mean ${match}?` : 'List or search the tools for its name.',
    });
  }

  /** A tool whose operation is broken is reported, and left out of lists and searches. */
  works(tool: Tool): boolean {
    try {
      return tool.flattened !== undefined;
    } catch (error) {
      if (!(error instanceof SetupError)) throw error;
      this.onBroken(tool, error);
      return false;
    }
  }

  /** A tool as this catalog lists it. */
  publish(tool: Tool): PublishedTool {
    return publishWithSelect(tool, this.profile, this.tools.length);
  }

  get published(): readonly PublishedTool[] {
    this.#published ??= this.tools.filter((tool) => this.works(tool)).map((tool) => this.publish(tool));
    return this.#published;
  }

  /** The tools that are listed beside the search tools. */
  get pinned(): PublishedTool[] {
    return this.tools.filter((tool) => tool.listed && this.works(tool)).map((tool) => this.publish(tool));
  }

  /** Whether some tool has more to say than its listing does. */
  get hasFolds(): boolean {
    return this.tools.some((tool) => this.works(tool) && tool.flattened.hidesDetail);
  }

  get canWait(): boolean {
    return this.tools.some((tool) => tool.canWait);
  }

  modeFor(discovery: Discovery): ListingMode {
    if (discovery !== 'auto') return discovery;
    // `result_select` does not count, since it saves more than it costs.
    const tokensOf = (tool: Tool): number => (this.works(tool) ? estimateTokens(tool.publish(this.profile)) : 0);
    const isLarge =
      this.tools.length > MAX_LISTED_TOOLS ||
      this.tools.reduce((sum, tool) => sum + tokensOf(tool), 0) > MAX_LISTED_TOKENS;
    return isLarge ? 'search' : 'list';
  }

  async search(query: string, limit: number): Promise<Tool[]> {
    this.#index ??= import('./search/index.js').then(({ createSearchIndex }) =>
      createSearchIndex(this.tools.map((tool) => tool.searchDocument())),
    );
    return (await this.#index)
      .search(query, limit)
      .flatMap((position) => this.tools[position] ?? [])
      .filter((tool) => this.works(tool));
  }
}
