import type { FindingRule, ServiceFinding, ServiceUse, StarterHints } from '../../model/advice.js';
import { SetupError } from '../../model/errors.js';
import { effectOf } from '../../model/verbs.js';
import type { SoapOperation } from './operation.js';
import { reachableTypes } from './xsd/reachable-types.js';
import type { Schemas } from './xsd/schemas.js';
import type { SchemaType } from './xsd/types.js';

export const BROKEN_TYPE: FindingRule = {
  id: 'broken-type',
  level: 'warning',
  about: 'A type cannot be read, so requests that use it fail and replies that have it are untyped.',
};

function messageTypes(operation: SoapOperation): SchemaType[] {
  try {
    const { request, reply } = operation;
    return [request.wrapper.type, request.headerType, ...(reply ? [reply.wrapper.type] : [])];
  } catch (error) {
    // A broken operation has a finding of its own.
    if (error instanceof SetupError) return [];
    throw error;
  }
}

/** Tools read a deep type only when a call uses it, so only a walk of them all finds each fault ahead of time. */
export function findingsOf(operations: readonly SoapOperation[], schemas: Schemas, use: ServiceUse): ServiceFinding[] {
  const offered = new Set(use.operations.map(({ id }) => id));
  const roots = operations.filter(({ id }) => offered.has(id)).flatMap(messageTypes);
  const findings = new Map<string, ServiceFinding>();
  for (const type of reachableTypes(Object.fromEntries(roots.entries()), schemas).keys()) {
    if (type.kind !== 'broken') continue;
    const { place, reason, remedy = 'Correct the schema.' } = type.error;
    if (!findings.has(reason)) findings.set(reason, { rule: BROKEN_TYPE, place, reason, remedy });
  }
  return [...findings.values()];
}

export function starterHints(operations: readonly SoapOperation[], hasAddress: boolean): StarterHints {
  const form = operations.find(({ policy }) => policy.usernameToken)?.policy.usernameToken;
  const fields = {
    user: { variable: 'user' },
    password: { variable: 'password' },
    ...(form === 'digest' && { digest: true }),
  };
  return {
    auth: form && { kind: 'usernameToken', value: { fields } },
    hasAddress,
    seemsReadOnly: ({ alias = '' }) => effectOf(alias) === 'reads',
  };
}
