import { randomBytes } from 'node:crypto';
import type { CallPolicy } from '../calls/call.js';
import { HandleSigner } from '../calls/handles.js';
import { DEFAULT_CONFIG } from '../config/config.js';
import type { JsonObject } from '../model/json.js';
import { Secrets } from '../model/secrets.js';

/** Of every service of this process. */
export const secrets = new Secrets();

const signer = new HandleSigner(randomBytes(32).toString('hex'), DEFAULT_CONFIG.handleLifetimeMs);

export function policyOf(vars: JsonObject, canResume: boolean): CallPolicy {
  const handleAfterMs = canResume ? DEFAULT_CONFIG.handleAfterMs : Number.POSITIVE_INFINITY;
  return { toolset: undefined, vars, secrets, signer, confirmDestructive: false, handleAfterMs };
}
