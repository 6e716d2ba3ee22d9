export type ChangeKind =
  | 'tool-added'
  | 'tool-removed'
  | 'tool-renamed'
  | 'access-changed'
  | 'confirmation-changed'
  | 'toolset-changed'
  | 'argument-added'
  | 'argument-removed'
  | 'argument-renamed'
  | 'argument-required'
  | 'argument-optional'
  | 'type-narrowed'
  | 'type-widened'
  | 'binding-changed'
  | 'result-changed';

/** One difference between two locks. */
export interface Change {
  kind: ChangeKind;
  /** A call that worked before may now be refused, or do something else. */
  breaking: boolean;
  tool: string;
  /** Its name, and from there the path inside it: `lines[].sku`. */
  argument?: string;
  detail: string;
}

export type ArgumentChange = Omit<Change, 'tool'>;
