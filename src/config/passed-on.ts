import { callValuesIn } from '../auth/entries.js';
import { headersRead } from '../auth/forwarded.js';
import { expressionsOf } from '../mapping/read-steps.js';
import { allRulesOf, loginValues } from '../mapping/rules.js';
import type { Reading } from '../model/reading.js';
import type { ServiceConfig } from './config.js';

function readingsOf({ settings, computedHeaders, login, mapping }: ServiceConfig): Reading[] {
  const steps = mapping.stepsTools.flatMap((tool) => tool.steps);
  return [
    ...callValuesIn(settings.authEntries),
    ...(login ? loginValues(login) : []),
    ...computedHeaders.flatMap(({ source }) => (source.kind === 'from' ? source.expression : [])),
    ...[...allRulesOf(mapping).map((rules) => ({ rules })), ...steps].flatMap(expressionsOf),
  ];
}

/** The inbound headers that decide what some services are sent. */
export function headersPassedOn(services: readonly ServiceConfig[]): string[] {
  return headersRead(services.flatMap(readingsOf));
}
