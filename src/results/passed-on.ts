// An ejected tool returns the result of its request as it is. That may be a view or a cut, which is not for a program.
import type { Json } from '../model/json.js';
import type { Content, Output, ToolResult } from './output.js';

/** By a result's first block: what the result showed, and the value behind it. */
const values = new WeakMap<Content, { text: string; structured: unknown; read(): Json }>();

export function rememberValue({ content: [first], structuredContent }: ToolResult, read: () => Json): void {
  if (first?.type === 'text') values.set(first, { text: first.text, structured: structuredContent, read });
}

/** The whole value of a result that a handler has passed on. One that it changed may hide something, and has none. */
export function valuePassedOn(output: Output): Json | undefined {
  if (output.kind !== 'result' || output.result.isError) return undefined;
  const [first] = output.result.content;
  const known = first && values.get(first);
  const isUnchanged =
    first?.type === 'text' && known?.text === first.text && known.structured === output.result.structuredContent;
  return isUnchanged ? known.read() : undefined;
}
