import type { Adapter } from '../model/service.js';
import { acceptsGrpc } from './grpc/accepts.js';

/** The first that accepts a service loads it. Each is imported only when a service needs it. */
export const BUILT_IN_ADAPTERS: readonly Adapter[] = [
  { name: 'grpc', accepts: acceptsGrpc, load: async (...args) => (await import('./grpc/index.js')).loadGrpc(...args) },
  {
    name: 'openapi',
    accepts: () => true,
    load: async (...args) => (await import('./openapi/index.js')).loadOpenApi(...args),
  },
];
