import type { JsonObject } from '../../model/json.js';
import { HiddenValues, type Paired, type SavedHidden } from '../../privacy/hidden-values.js';

/** What a skipped step holds. */
export const NO_VALUE: Paired = { real: null, shown: null };

/** What `StepValues` needs to go on in another call. */
export type SavedValues = SavedHidden & { real: JsonObject; shown: JsonObject };

/** The results of the steps so far, and what `redact` has hidden in them. Later steps read the real ones. */
export class StepValues extends HiddenValues {
  readonly real: JsonObject;
  readonly shown: JsonObject;

  constructor(saved?: SavedValues) {
    super(saved);
    this.real = saved?.real ?? {};
    this.shown = saved?.shown ?? {};
  }

  override save(): SavedValues {
    return { real: this.real, shown: this.shown, ...super.save() };
  }

  set(step: string, { real, shown }: Paired): void {
    this.real[step] = real;
    this.shown[step] = shown;
  }
}
