import type { IncomingMessage } from 'node:http';
import type { Surface } from '../../calls/surface.js';
import type { Inbound } from '../inbound.js';

/** A request that has passed every check, with what it may use. */
export interface Visit {
  readonly request: IncomingMessage;
  readonly surface: Surface;
  readonly inbound: Inbound;
}
