import type { Surface } from '../calls/surface.js';
import type { Inbound } from './inbound.js';
import type { Runtime } from './runtime.js';

/** What one MCP server instance serves, and to which kind of client. */
export interface Endpoint {
  readonly runtime: Runtime;
  readonly surface: Surface;
  /** `modern` is revision 2026-07-28, and `legacy` all before it. */
  readonly era: 'legacy' | 'modern';
  /** Set for an older HTTP client without a session, which nothing reaches between its requests. */
  readonly isSessionless?: boolean;
  /** Set where one HTTP request stands for the whole connection. */
  readonly inbound?: Inbound;
}
