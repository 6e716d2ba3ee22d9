import type { Json } from '../../../model/json.js';
import type { Presence } from './presence.js';
import type { Instance, Registration } from './registrations.js';

/** Told once that something it read may have changed. */
export type Watcher = () => void;

/** What a registry can list without being given a name. */
export interface RegistryContents {
  /** Interfaces that have providers. */
  registered: string[];
  /** Interfaces that have a stored definition, where the registry can list those. */
  described: string[];
  /** Where it cannot: the applications to ask for their interfaces. */
  applications: string[];
}

export interface StoredDefinition {
  name: string;
  /** `undefined` if there is none. */
  read(): Promise<Buffer | undefined>;
}

/**
 * Where Dubbo keeps things in one kind of registry. What is missing reads as empty. Methods throw `UnsentError` while
 * it is away, and `SetupError` where it refuses.
 */
export interface Registry {
  readonly presence: Presence;
  /** The same for two that list the same providers. */
  readonly scope: string;
  /** Where definitions are looked for, to end a sentence with. */
  readonly definitionsPlace: string;
  /** Those that have registered by interface. */
  providersOf(service: string, watcher: Watcher): Promise<Registration[]>;
  /** The names of the applications that export an interface, with commas between them. */
  mappingOf(service: string, watcher: Watcher): Promise<string>;
  instancesOf(application: string, watcher?: Watcher): Promise<Instance[]>;
  /** The MetadataInfo of an application that stores it in the registry. */
  metadataOf(application: string, revision: string): Promise<Json | undefined>;
  contents(): Promise<RegistryContents>;
  definitionsOf(service: string, running: () => Promise<readonly Registration[]>): Promise<StoredDefinition[]>;
  /** Ends all watches. A later read starts anew. */
  close(): void;
}
