import type { Adapter, GivenKeys } from '../model/adapter.js';
import type { ServiceSettings } from '../model/service-settings.js';
import { dubbo, hessian } from './dubbo/declaration.js';
import { graphql } from './graphql/declaration.js';
import { grpc } from './grpc/declaration.js';
import { odata } from './odata/declaration.js';
import { openapi } from './openapi/declaration.js';
import { soap } from './soap/declaration.js';

/** Where two claim a service alike, the first has it. OpenAPI stays last, since other definitions may mention it. */
const DECLARED = [grpc, dubbo, hessian, soap, odata, graphql, openapi] as const;

export const BUILT_IN_ADAPTERS: readonly Adapter[] = DECLARED;

/** The adapters' own keys of a service, and those under its `auth`, as code gives them. */
export type DeclaredKeys = GivenKeys<typeof DECLARED, 'keys'>;
export type DeclaredAuth = GivenKeys<typeof DECLARED, 'authKinds'>;
export type { ParsedDefinition } from './openapi/declaration.js';

/** The built-in adapter of a service that has been loaded. */
export function adapterOf({ protocol }: ServiceSettings): Adapter | undefined {
  return BUILT_IN_ADAPTERS.find(({ name }) => name === protocol);
}
