// A provider that lacks the version asked for runs another export of the interface, without a word. It keeps each
// export under `INTERFACE:VERSION`, so an echo with that as its path finds this very version or nothing.
import { FieldError, Rpc2McpError, TimedOutError, UnavailableError, UnsentError } from '../../../model/errors.js';
import type { GenericInvocation, OpenStream, Outcome, Refused } from '../invocation.js';
import { type Provider, providerPlace, variantToString } from '../provider.js';
import { NO_SERVICE } from './status.js';

type Send = (invocation: GenericInvocation, provider: Provider) => Promise<Outcome | OpenStream>;

/** Dubbo answers this for every service by itself. */
const ECHO = { method: '$echo', parameterTypes: ['java.lang.Object'], args: [''], isTyped: true, isStream: false };

/** For one connection, since the provider behind the next may be another release. */
export class VersionCheck {
  readonly #passed = new Set<string>();

  isDue({ isUnlisted = false, path, version }: Provider): boolean {
    return isUnlisted && /^[\w.-]+$/.test(version) && !this.#passed.has(path);
  }

  /** Only Dubbo's own words refuse a call. A gateway that routes by path may answer the echo in any other way. */
  async refusalOf(invocation: GenericInvocation, provider: Provider, send: Send): Promise<Refused | undefined> {
    const { path, version } = provider;
    try {
      const outcome = await send({ ...invocation, ...ECHO }, { ...provider, path: `${path}:${version}`, version: '' });
      if (outcome.kind === 'refusal' && NO_SERVICE.test(outcome.message))
        return { ...outcome, message: `Service not found: ${path} with ${variantToString(provider)}` };
      // A provider that is busy has not looked yet.
      if (outcome.kind === 'refusal' && outcome.isTransient) return undefined;
    } catch (error) {
      if (!(error instanceof Rpc2McpError) || error instanceof FieldError) throw error;
      if (error instanceof UnavailableError || error instanceof TimedOutError)
        throw new UnsentError(`its version could not be checked: ${error.reason}`, { place: providerPlace(provider) });
    }
    this.#passed.add(path);
    return undefined;
  }
}
