import { isUnexpanded } from '../mapping/placeholders.js';
import type { Adapter } from '../model/adapter.js';
import { SetupError } from '../model/errors.js';
import { isUrl } from '../model/service-settings.js';
import { looksLikeCredential, type Secrets } from '../privacy/secrets.js';

/** In lower case and without `://`; empty where there is none. */
export function schemeOf(target = ''): string {
  return /^([a-z][a-z0-9+.-]*):\/\/./i.exec(target.trim())?.[1]?.toLowerCase() ?? '';
}

/** A target with an unset `${NAME}` counts as absent, unless its scheme tells the protocol. That scheme is kept. */
export function checkedTarget(
  target: string | undefined,
  place: string,
  adapters: readonly Adapter[],
): string | undefined {
  if (target === undefined) return undefined;
  const scheme = schemeOf(target);
  if (isUnexpanded(target)) return scheme && !isUrl(target) ? `${scheme}://unset.invalid:1` : undefined;
  // A cluster's address may list several hosts, and its adapter reads the password, which may have a comma or a #.
  const plain = isUrl(target) ? target : target.replace(/(?<=:\/\/)[^/?]*@/, '').replace(/,[^/?#]*/, '');
  if (scheme && URL.canParse(plain)) return target.trim();
  if (scheme && target.includes('@'))
    throw new SetupError('the target is not a URL', { place, remedy: 'Percent-encode any / ? or # in its password.' });
  const examples = adapters.flatMap(({ exampleTarget }) => exampleTarget ?? []);
  throw new SetupError('the target is not a URL', { place, remedy: `Write it like ${examples.join(' or ')}.` });
}

/** Whether it is plain, before any adapter is chosen, that nothing describes the service. */
export function lacksDefinition(specs: readonly string[], target: string | undefined, protocol?: string): boolean {
  return specs.length === 0 && (target === undefined || (isUrl(target) && protocol === undefined));
}

export function noDefinition(place: string | undefined, adapters: readonly Adapter[]): SetupError {
  const schemes = adapters.flatMap(({ selfDescribing = [] }) => selfDescribing.slice(0, 1));
  const targets = schemes.map((scheme) => `${scheme}://`).join(' or ');
  return new SetupError('the service has no definition', {
    place,
    remedy: `Give its file or URL as \`spec\` or with --spec, or a ${targets} target that describes itself. An HTTP target that does needs its \`protocol\`.`,
  });
}

/** The value is never repeated, since it may be a secret. */
export function checkHeader(name: string, value: string, place: string): void {
  if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name))
    throw new SetupError('this is not a header name', { place, remedy: 'Use letters, digits and dashes.' });
  if (/[^\t\x20-\x7e\x80-\xff]/.test(value)) {
    throw new SetupError(`the value of ${name} holds a line break or another character that a header cannot carry`, {
      place,
      remedy: 'Remove it, or percent-encode the value.',
    });
  }
}

/** Checks the headers of an inline service, and notes those that are credentials. */
export function checkHeaderFlags(headers: Readonly<Record<string, string>>, secrets: Secrets): void {
  for (const [name, value] of Object.entries(headers)) {
    checkHeader(name, value, '--header');
    if (looksLikeCredential(name)) secrets.addCredential(value);
  }
}
