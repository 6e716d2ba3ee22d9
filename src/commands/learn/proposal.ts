import type { Json } from '../../model/json.js';
import type { YamlEntry } from '../merge-yaml.js';

export interface FileEdit {
  /** Absent where the service was given by flags, and so has no such file. */
  path: string | undefined;
  /** What the file starts as, if it is new. */
  start?: string | undefined;
  entries: YamlEntry[];
}

/** One change that `learn` has seen work. It is plain data, and holds no value of a reply but a status constant. */
export interface Proposal {
  /** Unique in one run. */
  id: string;
  kind: 'address' | 'envelope' | 'pages' | 'view' | 'dates' | 'private' | 'replies';
  service: string;
  tools: string[];
  /** What was seen, as a sentence. */
  evidence: string;
  /** The proposals without which this one would be wrong. */
  requires: string[];
  /** It is written as a comment, for a person to decide. */
  isComment?: boolean;
  edits: FileEdit[];
}

/** Entries that set each of some keys under one place. */
export const entriesAt = (keys: YamlEntry['keys'], values: Readonly<Record<string, Json>>): YamlEntry[] =>
  Object.entries(values).map(([key, value]) => ({ keys: [...keys, key], value }));
