import type { DescService, FileRegistry } from '@bufbuild/protobuf';

/** What `.proto` files, descriptor sets and reflection all come down to. */
export interface Definition {
  registry: FileRegistry;
  services: DescService[];
  /** The local files that were read. */
  files: string[];
  warnings: string[];
  /** Asks the server about types that the registry lacks. Gives a registry that also has those it knew. */
  lookUp?(typeNames: readonly string[], signal: AbortSignal): Promise<FileRegistry>;
}
