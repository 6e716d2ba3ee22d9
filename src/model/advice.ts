import type { FieldPath } from './field-path.js';
import type { Json, JsonObject } from './json.js';
import type { Boundaries, Operation, Request } from './operation.js';
import type { Reply } from './reply.js';

// What a loaded service can tell the commands, such as `check`, `init` and `eject`. Serving needs none of it.

/** A kind of finding of `check`. */
export interface FindingRule {
  /** In kebab case, such as `missing-credential`. */
  id: string;
  level: 'error' | 'warning' | 'note';
  /** One sentence that holds for every finding of the kind. */
  about: string;
}

export interface ServiceFinding {
  rule: FindingRule;
  /** `FILE:LINE`. Default: the definition. */
  place?: string | undefined;
  /** With it, the finding names the operation's tool. */
  operation?: Operation | undefined;
  reason: string;
  remedy: string;
}

/** How the config and the mapping use a service. */
export interface ServiceUse {
  /** Those that are offered as tools. */
  operations: readonly Operation[];
  /** Whether `headers`, `fixed`, an argument or a login gives this field, as in `['header', 'X-Key']`. */
  supplies(operation: Operation, path: FieldPath): boolean;
}

/** A value from the environment. For the service `crm`, `{variable: 'token'}` is written as `${CRM_TOKEN}`. */
export interface HintedVariable {
  variable: string;
}

export interface AuthHint {
  /** The key under `auth`. */
  kind: string;
  value: HintedVariable | { fields: Readonly<Record<string, string | boolean | HintedVariable>> };
  /** What the operator must still add, as a comment. */
  note?: string;
  /** Headers that it sets although operations declare them, in lower case. */
  fills?: readonly string[];
}

/** For `init`. Where a hint is absent, it guesses envelopes and pages from the names of reply fields. */
export interface StarterHints {
  /** The credential that the definition asks for. */
  auth?: AuthHint | undefined;
  /** Those that it asks for together with `auth`. */
  moreAuth?: readonly AuthHint[] | undefined;
  /** Whether the definition says where calls go, so that `target` is optional. */
  hasAddress?: boolean | undefined;
  /** Where calls go, with their base path, if that can depend on where the definition was found. */
  address?: string | undefined;
  /** It seems to change nothing, though its traits do not say so. */
  seemsReadOnly?(operation: Operation): boolean;
}

/** Text for a config or a mapping: a literal, or a variable that may have text `before` it, such as `Bearer `. */
export type DraftText =
  | string
  | (HintedVariable & {
      before?: string;
      fallback?: string | undefined;
      /** The user chose the variable's name, so the service's does not go before it. */
      isWholeName?: boolean;
    });

/** A definition that `init` writes for a service that has none. */
export interface DraftDefinition {
  /** Gives the service its name. */
  title: string;
  /** What follows that name in the file's, such as `.api.yaml`. */
  suffix: string;
  text: string;
  target: DraftText;
  headers: Readonly<Record<string, DraftText>>;
  auth?: AuthHint | undefined;
  /** Credentials that travel in fields, which the mapping fixes. */
  fixed: readonly { path: FieldPath; value: DraftText }[];
}

export interface Drafts {
  definitions: readonly DraftDefinition[];
  /** Sentences on what was left out. */
  notes: readonly string[];
}

/** For `eject`, which copies `Service.files` and the files under `paths` keys so that they lie as they did. */
export interface CopyHints {
  /** Folders whose layout must survive the copy, because files name each other from there. */
  roots?: readonly string[] | undefined;
  /** Its files find each other without `allowRefs`. */
  ignoresAllowRefs?: boolean | undefined;
}

/** Those of a request's `SendOptions` that bear on how its reply is read. */
export interface ReplyOptions {
  locked?: readonly FieldPath[] | undefined;
  boundaries?: Boundaries | undefined;
  redacted?: { hides(name: string): boolean } | undefined;
}

/** Another place where a service may answer: a key of its config, and the service as it would be with that value. */
export interface OtherAddress<Loaded> {
  key: string;
  value: string;
  open(): Loaded;
}

/** For `learn`. */
export interface LearningHints<Loaded> {
  /** To try in this order, when reads fail as if their address were wrong. */
  addresses: readonly OtherAddress<Loaded>[];
  /** Whether a reply is the service's own definition. That has each field's name as a value, so all would pass for data. */
  isDefinition?(body: Json): boolean;
  /** A YAML file beside the definition, which says what replies hold. */
  replies?: {
    /** The config key that lists such files. */
    key: string;
    /** How the file's name ends, and its text before the first item. */
    suffix: string;
    start: string;
    /** The key of its list. */
    list: string;
    /** The item that gives an operation's reply this schema, if one can. */
    describe(operation: Operation, reply: Reply, schema: JsonObject): JsonObject | undefined;
  };
}

export interface Replayed {
  reply: Reply;
  /** For a poll or a later page: what a test's `sent` reads of the request. */
  request?: JsonObject | undefined;
}

/** `Loaded` is always `Service`. Naming it here would make the two files import each other. */
export interface Advice<Loaded = never> {
  /** For `test`: finds the job or next page in a written reply. `token` is what it answers. It sends nothing. */
  replay?(
    operation: Operation,
    written: Reply,
    token: string | undefined,
    sent: { request: Request; options: ReplyOptions },
  ): Replayed | Promise<Replayed>;
  findings?(use: ServiceUse): readonly ServiceFinding[] | Promise<readonly ServiceFinding[]>;
  starter?(): StarterHints | Promise<StarterHints>;
  learning?(): Promise<LearningHints<Loaded>>;
  copy?(): CopyHints | Promise<CopyHints>;
}
