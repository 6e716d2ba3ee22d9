import type { Adapter } from '../model/adapter.js';
import { dubbo, hessian } from './dubbo/declaration.js';
import type { ServiceSettings } from '../model/service-settings.js';
import { grpc } from './grpc/declaration.js';
import { openapi } from './openapi/declaration.js';
import { soap } from './soap/declaration.js';

/** Where two claim a service alike, the first has it. OpenAPI stays last, since other definitions may mention it. */
export const BUILT_IN_ADAPTERS: readonly Adapter[] = [grpc, dubbo, hessian, soap, openapi];

/** The built-in adapter of a service that has been loaded. */
export function adapterOf({ protocol }: ServiceSettings): Adapter | undefined {
  return BUILT_IN_ADAPTERS.find(({ name }) => name === protocol);
}
