/** A longer line of the log, or message of an error, is cut. */
const MAX_TEXT_CHARS = 2000;

/**
 * JavaScript that runs in QuickJS before the code, and gives it `tools` and `console`. The code can tamper with all of
 * it, so no limit or permission rests on it.
 */
export const PRELUDE = `(host) => {
  const { parse, stringify } = JSON;
  const waiting = new Map();
  const callOfError = new WeakMap();

  // JSON would lose these without a word.
  const plain = (key, value) => {
    if (typeof value === 'bigint') return String(value);
    if (typeof value !== 'object') return value;
    if (value instanceof Promise) throw new TypeError('a promise is no value: await it, or use Promise.all');
    if (value instanceof Map) return Object.fromEntries(value);
    if (value instanceof Set) return [...value];
    return value instanceof Error ? { name: value.name, message: value.message } : value;
  };
  // As null, a sum that went wrong would be taken for an argument that was left out.
  const argument = (key, value) => {
    if (typeof value === 'number' && !Number.isFinite(value)) throw new TypeError('the argument ' + key + ' is ' + value);
    return plain(key, value);
  };
  const asText = (value) => {
    if (typeof value !== 'object' || value instanceof Error) return String(value);
    try {
      return stringify(value, plain);
    } catch {
      return Object.prototype.toString.call(value);
    }
  };

  const caller = (name) => (args) =>
    new Promise((resolve, reject) => {
      // Made now, while the stack still has the line of the call.
      const error = new Error();
      const json = stringify(args ?? {}, argument);
      if (json?.[0] !== '{') throw new TypeError('tools.' + name + ' takes one object of arguments');
      waiting.set(host.call(name, json, error.stack), { resolve, reject, error, name });
    });
  // The language itself asks any object for these.
  const isToolName = (name) => typeof name === 'string' && name !== 'then' && name !== 'toJSON';
  globalThis.tools = new Proxy({}, { get: (_, name) => (isToolName(name) ? caller(name) : undefined) });

  const log = (...values) => host.log(values.map(asText).join(' ').slice(0, ${MAX_TEXT_CHARS}));
  globalThis.console = { log, info: log, warn: log, error: log, debug: log };

  return {
    async start(main) {
      try {
        host.returned(stringify(await main(), plain));
      } catch (error) {
        host.threw(asText(error).slice(0, ${MAX_TEXT_CHARS}), String(error?.stack), callOfError.get(error));
      }
    },
    settle(id, ok, text, cursor) {
      const { resolve, reject, error, name } = waiting.get(id);
      waiting.delete(id);
      if (!ok) {
        callOfError.set(error, id);
        return reject(Object.assign(error, { name: 'ToolError', message: text, tool: name }));
      }
      const value = parse(text);
      if (cursor && Array.isArray(value)) Object.defineProperty(value, 'page_cursor', { value: cursor });
      resolve(value);
    },
  };
}`;
