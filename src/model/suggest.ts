/** Longer input is no typo of any name, and comparing it would cost time. */
const MAX_LENGTH = 200;

function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, j) => j);
  for (let i = 1; i <= a.length; i++) {
    const next = [i];
    for (let j = 1; j <= b.length; j++) {
      const replaced = (row[j - 1] ?? 0) + (a[i - 1] === b[j - 1] ? 0 : 1);
      next.push(Math.min(replaced, (row[j] ?? 0) + 1, (next[j - 1] ?? 0) + 1));
    }
    row = next;
  }
  return row[b.length] ?? 0;
}

/** The known name that `wrong` most likely meant, if any is close. */
export function nearest(wrong: string, known: Iterable<string>): string | undefined {
  if (wrong.length > MAX_LENGTH) return undefined;
  const target = wrong.toLowerCase();
  let best: string | undefined;
  let bestDistance = Math.max(2, Math.floor(target.length / 3)) + 1;
  let containing: string | undefined;
  for (const name of known) {
    const candidate = name.toLowerCase();
    if (target.length > 2 && candidate.includes(target)) containing ??= name;
    if (Math.abs(candidate.length - target.length) >= bestDistance) continue;
    const distance = editDistance(target, candidate);
    if (distance < bestDistance) [best, bestDistance] = [name, distance];
  }
  return best ?? containing;
}

const MAX_LISTED = 20;

/** A sentence that offers the nearest name, or else lists the known ones. */
export function suggest(wrong: string, known: Iterable<string>): string {
  const names = [...known];
  const match = nearest(wrong, names);
  if (match !== undefined) return `Did you mean ${match}?`;
  if (names.length === 0) return 'Remove it.';
  return `Use one of: ${names.slice(0, MAX_LISTED).join(', ')}${names.length > MAX_LISTED ? ', …' : '.'}`;
}
