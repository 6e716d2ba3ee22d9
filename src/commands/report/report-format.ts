// What `report --json` prints and the page reads. The browser's code imports this file, so it uses nothing of Node.
import type { Json, JsonObject } from '../../model/json.js';

export type Access = 'read' | 'write' | 'destructive';

/**
 * What becomes of a field that no argument fills.
 * - `fixed`: the mapping sets it.
 * - `constant`: the definition requires it and allows one value.
 * - `paging`: it names the page to fetch.
 * - `configured`: the config's `headers` set it.
 * - `login`: the service's login sets it.
 */
export type Fate = 'fixed' | 'constant' | 'paging' | 'configured' | 'login' | 'not offered';

export interface InputField {
  name: string;
  path: string;
  type: string;
  required?: true;
  fate?: Fate;
  /** The value that goes there, or where it comes from. Secrets are masked. */
  sent?: string;
  /** How its value is encoded. */
  codec?: string;
  /** It has fields that are not shown. */
  more?: true;
  fields?: InputField[];
}

export interface FlatArgument {
  name: string;
  type: string;
  required: boolean;
  folded: boolean;
  paths: string[];
  description: string;
  /** The other keywords of its schema, such as `enum`, `default` and `minimum`. */
  keywords?: JsonObject;
}

/** Something that a tool does beyond sending a request, such as asking first or reading pages. */
export interface Conduct {
  title: string;
  text: string;
  /** The rules behind it, each as a key of the mapping and its value. */
  settings: [key: string, value: string][];
}

/** How requests travel. Credentials are masked. */
export interface ReportedConnection {
  protocol: string;
  settings: Conduct['settings'];
}

export interface ReportedRequest {
  purpose: 'call' | 'poll' | 'cancel';
  /** In a tool with steps, the step that sends it. The paths of its fields start with this name. */
  step?: string;
  operation: string;
  alias?: string;
  connection: ReportedConnection;
  /** Those that are sent come first. */
  input: InputField[];
  /** Of its step. What holds for the whole tool is in the tool's own. */
  conduct: Conduct[];
}

export interface ReportedFinding {
  rule: string;
  level: 'error' | 'warning' | 'note';
  place: string;
  tool?: string;
  reason: string;
  remedy: string;
  /** The argument that it is about, where a tool can have several findings of its rule. */
  argument?: string;
  /** Lines for the mapping that end this finding. A comment says what callers lose by them. */
  fix?: string;
  /** Set where the lines can be merged in. It names the words that a person has to write for them. */
  blanks?: string[];
}

/** What the list shows of a tool. */
export interface ToolHeading {
  name: string;
  /** Of a tool with steps, their operations in order. */
  operation: string;
  /** The definition's own name for the operation. */
  alias?: string;
  service: string;
  access: Access;
  description: string;
  tokens: number;
}

export interface ReportedTool extends ToolHeading {
  /** Of its entry in the mapping. */
  place?: string;
  arguments: FlatArgument[];
  requests: ReportedRequest[];
  conduct: Conduct[];
  /** The tool as `tools/list` gives it. */
  listing: Json;
}

export interface ToolSummary extends ToolHeading {
  /** More to find it by: its arguments, their fields and its other operations. */
  words: string;
}

/** What the page needs at once. The rest of a tool is read when it is opened. */
export interface ReportIndex {
  title: string;
  /** Of what `tools/list` gives, which in search mode is only the search tools. */
  listedTokens: number;
  usesSearch: boolean;
  tools: ToolSummary[];
  findings: ReportedFinding[];
  /** What each rule among the findings is about. */
  rules: Record<string, string>;
}

/** A report's file holds whole tools in compressed packs of this many, in the order of the index. */
export const TOOLS_IN_PACK = 100;
