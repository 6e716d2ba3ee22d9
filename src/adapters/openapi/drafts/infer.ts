import { stringify } from 'yaml';
import type { DraftDefinition } from '../../../model/advice.js';
import { groupBy } from '../../../model/group-by.js';
import type { JsonObject } from '../../../model/json.js';
import { wordsOf } from '../../../model/verbs.js';
import { callsOf, type SampleCall } from './calls.js';
import { operationOf } from './operation.js';
import { idsIn, templateOf } from './paths.js';
import { withoutPrivate } from './private-values.js';
import type { SampleRequest } from './sample.js';
import { suppliesOf } from './supplies.js';

export interface SampleFile {
  /** What it holds, as in `curl commands`. */
  kind: string;
  samples: readonly SampleRequest[];
  title?: string | undefined;
  /** Credentials that it holds outside its samples. */
  secrets?: readonly string[];
}

/** `api.shop.example` gives `shop`. */
function titleOf({ base, baseVariable = 'api' }: SampleRequest): string {
  const labels = URL.parse(base)?.hostname.split('.') ?? [baseVariable];
  return labels.find((label) => !/^(?:www|api|localhost|\d+|\[.*)$/.test(label)) ?? 'api';
}

/** A query in a key is sent with each call. A fragment only tells operations on one address apart. */
const keySuffix = ({ action }: SampleCall): string =>
  action ? `${action.in === 'query' ? '?' : '#'}${action.field}=${action.name}` : '';

function draftOf(
  samples: readonly [SampleRequest, ...SampleRequest[]],
  file: SampleFile,
  isAlone: boolean,
): DraftDefinition {
  const [first] = samples;
  const { base, baseVariable } = first;
  const calls = samples.flatMap(callsOf);
  const supplies = suppliesOf(calls, file.secrets ?? []);
  const ids = idsIn(samples);
  const routed = calls.map((call) => ({ call, ...templateOf(call.sample, ids) }));
  // Routes that differ only in the names of their variables are one.
  const routes = groupBy(routed, ({ call, template }) => template.replace(/\{[^}]*\}/g, '{}') + keySuffix(call));
  const paths: JsonObject = {};
  for (const same of routes.values()) {
    const [{ call, template, variables }] = same;
    const byMethod = groupBy(
      same.map((each) => each.call),
      ({ sample }) => sample.method.toLowerCase(),
    );
    paths[template + keySuffix(call)] = Object.fromEntries(
      [...byMethod].map(([method, all]) => [method, operationOf(all, variables, supplies)]),
    );
  }
  const title = (isAlone && withoutPrivate(file.title ?? '', supplies.secrets)) || titleOf(first);
  const document = {
    openapi: '3.0.3',
    info: { title, version: '1' },
    ...(base && { servers: [{ url: base }] }),
    paths,
  };
  const advice = `# Written from ${file.kind}. Give each operation a summary, and mark the fields that are required.\n`;
  const origin = URL.parse(base)?.origin;
  const { headers, auth, fixed } = supplies;
  return {
    title,
    suffix: '.openapi.yaml',
    text: advice + stringify(document, { aliasDuplicateObjects: false, lineWidth: 0, version: '1.1' }),
    // A target without a path leaves the base path to the definition.
    target: baseVariable ? { variable: wordsOf(baseVariable).join('_') || 'url', fallback: origin } : base,
    headers,
    auth,
    fixed,
  };
}

/** An OpenAPI definition for each service that a file's samples call. */
export function inferDrafts(file: SampleFile): DraftDefinition[] {
  const services = groupBy(file.samples, ({ base, baseVariable = '' }) => base || baseVariable);
  return [...services.values()].map((samples) => draftOf(samples, file, services.size === 1));
}
