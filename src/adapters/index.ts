import type { Adapter } from '../model/adapter.js';
import { dubbo, hessian } from './dubbo/declaration.js';
import { grpc } from './grpc/declaration.js';
import { openapi } from './openapi/declaration.js';
import { soap } from './soap/declaration.js';

/** Where two claim a service alike, the first has it. OpenAPI stays last, since other definitions may mention it. */
export const BUILT_IN_ADAPTERS: readonly Adapter[] = [grpc, dubbo, hessian, soap, openapi];
