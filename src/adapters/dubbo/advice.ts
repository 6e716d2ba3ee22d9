import type { Advice, FindingRule, ServiceFinding } from '../../model/advice.js';
import type { Operation } from '../../model/operation.js';
import { effectOf } from '../../model/verbs.js';
import type { ClassPath } from './java/class-path.js';
import type { JavaOperation } from './method-operation.js';

export const DEFINITION_ONLY: FindingRule = {
  id: 'definition-without-jar',
  level: 'warning',
  about: 'A Java interface is known only from its service definition, which says less than its jar.',
};

export const UNNAMED_PARAMETERS: FindingRule = {
  id: 'unnamed-parameters',
  level: 'warning',
  about: 'A jar does not hold the names of parameters, so arguments are named by position or type.',
};

const MAX_NAMED = 3;

function someOf(names: readonly string[]): string {
  const more = names.length - MAX_NAMED;
  return names.slice(0, MAX_NAMED).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

function findingsFor(operations: readonly JavaOperation[], { definitions }: ClassPath): ServiceFinding[] {
  const findings: ServiceFinding[] = [];
  const described = [...new Set(operations.map(({ method }) => method.service))].filter((name) =>
    definitions.has(name),
  );
  if (described.length > 0) {
    findings.push({
      rule: DEFINITION_ONLY,
      reason: `the service definition of ${someOf(described)} has no parameter names, docs or validation rules, and loses generics such as the Order in Result<Order>`,
      remedy: 'Give the API jar as `spec` for generics and annotations, and its sources jar for names and Javadoc.',
    });
  }
  const unnamed = operations.filter(
    ({ method }) =>
      !definitions.has(method.service) &&
      method.parameters.some(({ name, isNamed }) => !isNamed && /^arg\d+$/.test(name)),
  );
  if (unnamed.length > 0) {
    findings.push({
      rule: UNNAMED_PARAMETERS,
      reason: `${someOf(unnamed.map(({ id }) => id))} would take arguments such as arg0, since the jar has no parameter names`,
      remedy: 'Add the sources jar to `spec`, which also brings Javadoc, or compile the API with `javac -parameters`.',
    });
  }
  return findings;
}

export function adviceFor(
  { classPath }: { classPath: ClassPath },
  own: (operation: Operation) => JavaOperation,
): Advice {
  return {
    findings: ({ operations }) => findingsFor(operations.map(own), classPath),
    starter: () => ({
      seemsReadOnly: (operation) => {
        const { method, result } = own(operation);
        return result !== undefined && effectOf(method.name) === 'reads';
      },
    }),
    copy: () => ({ ignoresAllowRefs: true }),
  };
}
