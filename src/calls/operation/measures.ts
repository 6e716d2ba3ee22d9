import type { Measure, ProgressRules } from '../../mapping/rules.js';
import { asText, type Json } from '../../model/json.js';
import type { Progress, ReplyFacts } from '../../model/reply.js';

/** A 64-bit count, or one in a header, comes as text. */
export function measureOf(measure: Measure | undefined, body: Json, reply: ReplyFacts): number | undefined {
  const found = typeof measure === 'object' ? measure.evaluate(body, reply) : measure;
  const amount = typeof found === 'string' ? Number.parseFloat(found) : found;
  return typeof amount === 'number' && Number.isFinite(amount) ? amount : undefined;
}

/** Reads a mapping's progress keys from successive replies of one call. */
export class ProgressReader {
  /** For a service that only counts down, the first count stands for the whole. */
  #firstRemaining: number | undefined;

  constructor(private readonly rules: ProgressRules) {}

  read(body: Json, reply: ReplyFacts, fallback: Progress): Progress {
    const { rules } = this;
    const remaining = measureOf(rules.remaining, body, reply);
    let progress = measureOf(rules.progress, body, reply);
    let total = measureOf(rules.total, body, reply);
    if (remaining !== undefined) {
      this.#firstRemaining ??= remaining;
      total ??= progress === undefined ? this.#firstRemaining : progress + remaining;
      progress ??= Math.max(total - remaining, 0);
    }
    const said = rules.message?.evaluate(body, reply) ?? undefined;
    const isMapped = rules.progress !== undefined || rules.remaining !== undefined;
    return {
      progress: isMapped ? progress : fallback.progress,
      total: total ?? (isMapped ? undefined : fallback.total),
      message: said === undefined ? (isMapped ? undefined : fallback.message) : asText(said),
    };
  }
}
