import type { Json } from '../model/json.js';
import type { Reply } from '../model/reply.js';

/** What a call has gathered, ready to be shaped into a result. */
export type Collected =
  /** `data` is the reply's decoded body. */
  | { kind: 'reply'; reply: Reply; data: Json }
  /** Joined pages or a stream's messages. `remark` is told how many items the result had room for. */
  | { kind: 'list'; items: Json[]; remark?: (shown: number) => string | undefined }
  /** A job that goes on. */
  | { kind: 'pending'; state: Json };
