import { VARIABLE } from './describe/route.js';
import type { HttpOperation } from './http-operation.js';
import type { Continuation } from './reply/continuations.js';

/** A `Location` may be the very resource that is being made or changed, which a DELETE would destroy. */
const JOB_PATH = /\/(?:jobs?|operations?|tasks?)\/[^/]+$/i;

function matches(template: string, path: string): boolean {
  const wanted = template.replace(VARIABLE, '\0').split('/');
  const given = path.split('/');
  const fits = (pattern: string, segment = ''): boolean => {
    const [start = '', end] = pattern.split(/\0(?:.*\0)?/);
    return end === undefined ? segment === start : segment.startsWith(start) && segment.endsWith(end);
  };
  return wanted.length === given.length && wanted.every((pattern, i) => fits(pattern, given[i]));
}

/** The request that the definition offers for stopping a job, if it declares one. */
export function cancellation(
  job: Continuation,
  operations: readonly HttpOperation[],
): { method: string; path: string } | undefined {
  const [, path = '', query = ''] = /^([^?]*)(.*)/.exec(job.path) ?? [];
  const candidates = [
    { method: 'POST', path: `${path}/cancel` },
    { method: 'POST', path: `${path}:cancel` },
    ...(job.kind === 'monitor' || JOB_PATH.test(path) ? [{ method: 'DELETE', path }] : []),
  ];
  const offered = candidates.find((candidate) =>
    operations.some(
      ({ source, api, template }) =>
        source.method === candidate.method &&
        (source.method === 'DELETE' || source.path.endsWith('cancel')) &&
        matches(api.servers.of(source).basePath + template, candidate.path),
    ),
  );
  return offered && { method: offered.method, path: offered.path + query };
}
