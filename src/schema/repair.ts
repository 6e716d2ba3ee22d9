import { getOwn, isObject, tryParseWire, type WireValue } from '../model/json.js';
import { outlineOf } from './outline.js';
import { type Shape, typeOf } from './shape.js';

/** A JSON number of more than 15 digits may have been rounded on its way here. */
const isExactDecimal = (text: string): boolean =>
  /^-?\d+(?:\.\d+)?$/.test(text) && text.replace(/\D/g, '').length <= 15;

/** For a value of a type that the shape refuses: what it certainly meant, if anything. */
export function repairType(value: WireValue, shape: Shape): WireValue | undefined {
  if (value === null || value === '') return undefined;
  if (typeof value === 'string') {
    const isLongFraction = /^-?\d+\.\d+$/.test(value) && !isExactDecimal(value);
    if (isLongFraction && shape.facts.readsText && shape.has('number')) return value;
    const parsed = tryParseWire(/^(true|false)$/i.test(value) ? value.toLowerCase() : value);
    const isInRange = typeof parsed !== 'number' || Number.isFinite(parsed);
    // 1.000000000000000001 is read as 1, but is no integer.
    const isFraction = /^-?\d+\.0*[1-9]\d*$/.test(value);
    const isRead = parsed !== undefined && typeof parsed !== 'string' && isInRange;
    if (isRead && shape.admits(isFraction ? 'number' : typeOf(parsed))) return parsed;
    // Broken JSON text for a list is a mistake, not a list of one.
    if (/^\s*\[\s*(?:["'{[\d]|$)/.test(value)) return undefined;
  } else if (typeof value !== 'object' && shape.has('string')) {
    const text = String(value);
    const isExactInteger = typeof value === 'bigint' || Number.isSafeInteger(value);
    if (shape.facts.enum?.includes(text) || (shape.is64Bit && isExactInteger)) return text;
    if (shape.facts.format === 'decimal' && isExactDecimal(text)) return text;
  } else if (isObject(value) && shape.facts.itemName !== undefined && Object.keys(value).length === 1) {
    const items = getOwn(value, shape.facts.itemName);
    if (items !== undefined) return Array.isArray(items) ? items : [items];
  }
  return shape.has('array') && !Array.isArray(value) ? [value] : undefined;
}

/** Hosts may send a number as text. In an `int-or-string`, text is a name or a share, and never digits alone. */
export function asNumberIfMeant(value: WireValue, { facts }: Shape): WireValue {
  const isDigits = facts.format === 'int-or-string' && typeof value === 'string' && /^(?:0|[1-9]\d{0,8})$/.test(value);
  return isDigits && facts.types?.includes('integer') ? Number(value) : value;
}

/** An untyped argument is published as JSON text. Text that is no JSON stands for itself. */
export function readJsonText(value: WireValue): WireValue {
  const parsed = typeof value === 'string' ? tryParseWire(value) : undefined;
  return parsed === undefined ? value : parsed;
}

/** A value that a mapping or a codec made, in the scalar type that its field wants. */
export function toFieldType(value: WireValue, field: Shape | undefined): WireValue {
  const outline = field && outlineOf(field);
  if (outline && Array.isArray(value)) return value.map((item, index) => toFieldType(item, outline.itemAt(index)));
  if (!outline || typeof value === 'object' || outline.admits(typeOf(value))) return value;
  return outline.has('string') ? String(value) : (repairType(value, outline) ?? value);
}
