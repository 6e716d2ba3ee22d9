import { Rpc2McpError } from '../model/errors.js';
import { complaintsToText } from '../schema/explain.js';
import type { Complaint } from '../schema/rebuild.js';

/** The call ends before anything is sent upstream. */
export class Refusal extends Rpc2McpError {}

export function wrongArguments(complaints: readonly Complaint[]): Refusal {
  return new Refusal(`Nothing was sent, because of these arguments:\n${complaintsToText(complaints)}`);
}
