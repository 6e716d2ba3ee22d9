import { getNamedType, isAbstractType } from 'graphql';
import type { FindingRule, ServiceFinding, ServiceUse } from '../../model/advice.js';
import { FieldOperation } from './field-operation.js';
import type { GraphQlOperation } from './operation.js';

export const READS_ANY_RECORD: FindingRule = {
  id: 'reads-any-record',
  level: 'warning',
  about: 'Some queries are left out, and a tool that reads any record by its id is still offered.',
};

/** The types under which Relay and Apollo Federation give any record. */
const ANY_RECORD = new Set(['Node', '_Entity']);

export function findingsOf(all: readonly GraphQlOperation[], { operations }: ServiceUse): ServiceFinding[] {
  const offered = new Set(operations.map(({ id }) => id));
  const queries = all.filter((each) => each instanceof FieldOperation).filter(({ traits }) => traits.readOnly);
  if (queries.every(({ id }) => offered.has(id))) return [];
  return queries.flatMap((operation) => {
    const type = getNamedType(operation.field.type);
    if (!offered.has(operation.id) || operation.partOf || !isAbstractType(type) || !ANY_RECORD.has(type.name))
      return [];
    const reason = `${operation.id} reads a record of any type, also of those whose own queries the mapping leaves out`;
    return { rule: READS_ANY_RECORD, operation, reason, remedy: `Exclude ${operation.id}, or fix its query.fields.` };
  });
}
