import type { Flattened } from '../schema/flatten.js';
import type { Profile } from '../schema/profiles.js';
import type { PublishedTool } from './published-tool.js';
import type { SearchDocument } from './search/index.js';

/** What listing, describing and searching need of a tool, whether it is converted or written by hand. */
export interface Tool {
  readonly name: string;
  readonly readOnly: boolean;
  readonly tags: readonly string[];
  /** Worked out on first use. Throws a `SetupError` for an operation that is broken. */
  readonly flattened: Flattened;
  publish(profile: Profile): PublishedTool;
  /** The description without the cuts that a listing makes. */
  wholeDescription(): string;
  /** Costs nothing to make, so that a huge catalog can be searched without flattening it. */
  searchDocument(): SearchDocument;
}

/** About four characters of JSON make a token. */
export function estimateTokens({ name, description, inputSchema }: PublishedTool): number {
  return Math.ceil(JSON.stringify({ name, description, inputSchema }).length / 4);
}
