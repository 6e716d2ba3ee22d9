import { isObject, type Json } from './json.js';

const VERDICT = /^(?:is)?(?:success|ok)$/;
const MESSAGE =
  /^(?:(?:err(?:or)?|ret|result|status|fail(?:ure)?)?(?:messages?|msg|text|desc(?:ription)?|reason|details?|info)|errors?|err)$/;
const CODE =
  /^(?:(?:err(?:or)?|ret(?:urn)?|res(?:ult|p|ponse)?|rsp|status|http(?:status)?|biz|business|sub|fail(?:ure)?|fault|reason|msg|message|api|app|sys(?:tem)?|internal|exception)?(?:err(?:or)?)?code|errno|status|err(?:or)?(?:type|no|id)|class|trace|\w*(?:trace|request|req|correlation|span|log)id)$/;

const spelled = (key: string): string => key.replace(/[_-]/g, '').toLowerCase();
const isEmpty = (value: Json): boolean =>
  value === null || value === '' || (typeof value === 'object' && Object.keys(value).length === 0);

/** The texts in what stands under a key such as `error`. `undefined` if it holds anything but codes and messages. */
function messagesIn(value: Json, depth = 0): string[] | undefined {
  if (typeof value !== 'object' || value === null) return typeof value === 'string' && value.trim() ? [value] : [];
  if (depth > 3) return undefined;
  const parts = Array.isArray(value)
    ? value.map((item) => messagesIn(item, depth + 1))
    : Object.entries(value).map(([key, member]) => {
        const name = spelled(key);
        if (MESSAGE.test(name)) return messagesIn(member, depth + 1);
        const isLabel = CODE.test(name) || VERDICT.test(name) || (depth > 0 && /^(?:type|name|field)$/.test(name));
        return isEmpty(member) || (isLabel && typeof member !== 'object') ? [] : undefined;
      });
  return parts.includes(undefined) ? undefined : parts.flatMap((part) => part ?? []);
}

/**
 * Whether a reply is `success: false` or `ok: false` with an error text, and nothing else but codes, trace ids and
 * empty values. With any other key it is a record, such as that of a build that failed.
 */
export function saysItFailed(data: Json): boolean {
  if (!isObject(data)) return false;
  // XML without a schema has only text.
  const isDenied = Object.keys(data).some(
    (key) => (data[key] === false || data[key] === 'false') && VERDICT.test(spelled(key)),
  );
  return isDenied && (messagesIn(data)?.length ?? 0) > 0;
}
