// Strings and numbers that meet every part of a schema. Each differs from the others, so that a swap shows.
import { requireReal } from '../../support/paths.mjs';

const RandExp = requireReal('randexp');

const FORMATS = {
  'date-time': (n) => new Date(1.7e12 + n * 1000).toISOString().replace('.000', ''),
  date: (n) => new Date(1.7e12 + n * 864e5).toISOString().slice(0, 10),
  time: () => '09:30:00Z',
  duration: (n) => `PT${n}S`,
  email: (n) => `user${n}@example.com`,
  hostname: (n) => `host${n}.example.com`,
  ipv4: (n) => `192.0.2.${n % 256}`,
  ipv6: (n) => `2001:db8::${n % 9999}`,
  uri: (n) => `https://example.com/${n}?a=b`,
  uuid: (n) => `00000000-0000-4000-8000-${String(n).padStart(12, '0')}`,
  int64: String,
  uint64: String,
};

export const all = (parts, keyword) => parts.flatMap((part) => (part[keyword] === undefined ? [] : [part[keyword]]));
export const most = (parts, keyword, floor) => Math.max(floor, ...all(parts, keyword));
export const least = (parts, keyword, ceiling) => Math.min(ceiling, ...all(parts, keyword));

/** A pattern in another language's dialect, or written between slashes, binds nothing. */
export function compile(pattern) {
  if (typeof pattern !== 'string' || /^\/.*\/[a-z]*$/.test(pattern)) return undefined;
  for (const flags of pattern.includes('\\p{') ? ['u'] : ['u', '']) {
    try {
      return new RegExp(pattern, flags);
    } catch {}
  }
  return undefined;
}

const CLASS_SAMPLES = { L: 'a-z', Lu: 'A-Z', Ll: 'a-z', N: '0-9', Nd: '0-9', Z: ' ', Zs: ' ', P: '_', S: '+' };

/** RandExp knows no Unicode classes, so a part of each stands in for it. */
function fromPattern(pattern, random, repeats) {
  const sample = (_, name) => CLASS_SAMPLES[name] ?? 'a';
  const plain = pattern
    .replace(/\[(?:\\.|[^\]\\])*\]/g, (set) => set.replace(/\\[pP]\{(\w+)\}/g, sample))
    .replace(/\\[pP]\{(\w+)\}/g, (...match) => `[${sample(...match)}]`)
    .replace(/\(\?<(\w+)>/g, '(')
    .replace(/\(\?<[=!]/g, '(?!');
  try {
    const randInt = (from, to) => random.int(from, Math.min(to, from + 100));
    return Object.assign(new RandExp(plain), { max: repeats, randInt }).gen();
  } catch {
    return '';
  }
}

function* candidates(parts, { serial, suffix, random }, shortest, longest) {
  const [format] = all(parts, 'format');
  const fit = (text) => text.padEnd(shortest, 'x').slice(0, longest);
  if (['byte', 'binary', 'base64'].includes(format) || all(parts, 'contentEncoding').includes('base64')) {
    const length = Math.min(Math.max(12, Math.ceil(shortest / 4) * 4), longest - (longest % 4 || 0));
    yield `/+8A${serial}`.padEnd(length, 'A').slice(0, length);
  }
  if (Object.hasOwn(FORMATS, format)) yield FORMATS[format](serial);
  yield* [`v${serial}${suffix}`, `v${serial}`, `V${serial}`, `${serial}`].map(fit);
  for (const pattern of all(parts, 'pattern').filter(compile)) {
    for (let attempt = 0; attempt < 60; attempt++) {
      const text = fromPattern(pattern, random, attempt % 2 ? Math.max(4, shortest * 2) : 4);
      yield* [text, fit(text), fit(text.padEnd(shortest, text.at(-1))), fit(text.padEnd(shortest, text))];
    }
  }
  yield* [...all(parts, 'example'), ...all(parts, 'default')].filter((text) => typeof text === 'string');
}

export function makeString(parts, context) {
  const [shortest, longest] = [most(parts, 'minLength', 1), least(parts, 'maxLength', Number.POSITIVE_INFINITY)];
  const patterns = all(parts, 'pattern').flatMap((pattern) => compile(pattern) ?? []);
  for (const text of candidates(parts, context, shortest, longest)) {
    const fits = text.length >= shortest && text.length <= longest && context.canCarry(text);
    if (fits && patterns.every((pattern) => pattern.test(text))) return text;
  }
  return undefined;
}

export function makeNumber(parts, isInteger, serial) {
  const [step] = all(parts, 'multipleOf');
  const bounds = (inclusive, exclusive) =>
    parts.flatMap((part) => [part[inclusive], part[exclusive]]).filter((bound) => typeof bound === 'number');
  const [low, high] = [
    Math.max(...bounds('minimum', 'exclusiveMinimum')),
    Math.min(...bounds('maximum', 'exclusiveMaximum')),
  ];
  const isOpen = parts.some((part) =>
    [part.exclusiveMinimum, part.exclusiveMaximum].some((is) => (is ?? false) !== false),
  );
  const wish = (serial % 100) + 1;
  const round = (value) =>
    step ? Number((Math.round(value / step) * step).toPrecision(12)) : isInteger ? Math.round(value) : value;
  const usual = all(parts, 'format').includes('int64') ? 2 ** 40 + serial : wish + 0.25;
  return [usual, low + wish, high - wish, (low + high) / 2, low, high]
    .map(round)
    .find(
      (value) => Math.abs(value) < 2 ** 53 && (isOpen ? value > low && value < high : value >= low && value <= high),
    );
}
