const UNIT_MS: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

const DURATION_PATTERN = /^(\d+(?:\.\d+)?) ?(ms|s|m|h|d)$/i;

/** Milliseconds of `200ms`, `10s`, `5m`, `2h` or `1d`; `undefined` for any other text. */
export function parseDuration(text: string): number | undefined {
  const [, amount, unit = ''] = DURATION_PATTERN.exec(text) ?? [];
  const factor = UNIT_MS[unit.toLowerCase()];
  return factor === undefined ? undefined : Math.round(Number(amount) * factor);
}

export function durationToString(ms: number): string {
  return ms < 1000 ? `${Math.round(ms)}ms` : `${Math.round(ms / 100) / 10}s`;
}
