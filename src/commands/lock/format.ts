import * as z from 'zod';
import type { Json } from '../../model/json.js';
import type { Change, ChangeKind } from '../../model/outcomes.js';

export const LOCK_VERSION = 1;

/** The values that an argument, or a field inside one, accepts. */
export type LockedValue = {
  /** The fields that an argument fills. Absent inside an argument that takes a nested value. */
  to?: string;
  /** `any`, or types joined by `|`. */
  type: string;
  required?: true;
  /** It is required once any other argument below this path is given. */
  requiredWith?: string;
  /** What a mapping sends in its absence. */
  default?: Json;
  enum?: Json[];
  /** Bounds, pattern and format, by their JSON Schema keywords. */
  limits?: Record<string, string | number | boolean>;
  /** Names an entry of the lock's `types`, which holds the fields. */
  ref?: string;
  fields?: LockedFields;
  items?: LockedValue;
  /** Of a map, or of an object's undeclared fields. */
  values?: LockedValue;
};
export type LockedFields = Record<string, LockedValue>;

/** What becomes of one request and its reply. */
export type LockedCall = {
  operation?: string;
  fixed?: Record<string, string>;
  encode?: Record<string, string>;
  wire?: Record<string, string>;
  result?: Record<string, string>;
};

export type LockedStep = LockedCall & { when?: string; each?: string; max?: number };

export type LockedTool = LockedCall & {
  /** Absent for a tool that is written by hand. Any other has an `operation` or `steps`. */
  service?: string;
  /** In the order in which they run. */
  steps?: Record<string, LockedStep>;
  access: 'read' | 'write' | 'destructive';
  confirm?: true;
  allow?: string[];
  audit?: string[];
  toolsets?: string[];
  arguments: LockedFields;
};

export type LockScope = { toolset?: string; readOnly?: true };

/** What callers can rely on. It holds no description, host, file name or value from the environment. */
export type Lock = {
  rpc2mcpLock: typeof LOCK_VERSION;
  /** Of the rpc2mcp that wrote it. Release 0.1.0 wrote none. */
  release?: string;
  /** Present when only some tools were locked. */
  only?: LockScope;
  /** The config has toolsets, although none of these tools is in one. */
  hasToolsets?: true;
  tools: Record<string, LockedTool>;
  types: Record<string, LockedFields>;
};

const mark = z.literal(true).optional();
const texts = z.record(z.string(), z.string()).optional();
const fields: z.ZodType<LockedFields> = z.lazy(() => z.record(z.string(), value));

const value: z.ZodType<LockedValue> = z.lazy(() =>
  z.strictObject({
    to: z.string().optional(),
    type: z.string(),
    required: mark,
    requiredWith: z.string().optional(),
    default: z.json().optional(),
    enum: z.array(z.json()).optional(),
    limits: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])).optional(),
    ref: z.string().optional(),
    fields: fields.optional(),
    items: value.optional(),
    values: value.optional(),
  }),
);

const call = { operation: z.string().optional(), fixed: texts, encode: texts, wire: texts, result: texts };
const step = z.strictObject({
  ...call,
  when: z.string().optional(),
  each: z.string().optional(),
  max: z.number().optional(),
});

export const lockFormat: z.ZodType<Lock> = z.strictObject({
  rpc2mcpLock: z.literal(LOCK_VERSION),
  release: z.string().optional(),
  only: z.strictObject({ toolset: z.string().optional(), readOnly: mark }).optional(),
  hasToolsets: mark,
  tools: z.record(
    z.string(),
    z.strictObject({
      service: z.string().optional(),
      ...call,
      steps: z.record(z.string(), step).optional(),
      access: z.enum(['read', 'write', 'destructive']),
      confirm: mark,
      allow: z.array(z.string()).optional(),
      audit: z.array(z.string()).optional(),
      toolsets: z.array(z.string()).optional(),
      arguments: fields,
    }),
  ),
  types: z.record(z.string(), fields),
});

/** With a toolset, `/mcp` is off. */
export function hasToolsets(lock: Lock): boolean {
  return lock.hasToolsets ?? Object.values(lock.tools).some(({ toolsets = [] }) => toolsets.length > 0);
}

export type { Change, ChangeKind };
export type ArgumentChange = Omit<Change, 'tool'>;
