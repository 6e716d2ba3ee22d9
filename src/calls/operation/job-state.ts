import { isObject, type JsonObject } from '../../model/json.js';

/** All that a replica needs to go on waiting. */
export type JobState = {
  deadline: number;
  /** For a job that the adapter polls. */
  token: string | null;
  /** What `from` found for the poll and the cancellation, by `poll PATH` or `cancel PATH`. */
  found: JsonObject;
};

export function readJobState({ deadline, token, found }: JsonObject): JobState {
  return {
    deadline: Number(deadline),
    token: typeof token === 'string' ? token : null,
    found: isObject(found) ? found : {},
  };
}
