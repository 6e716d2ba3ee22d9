import type { Outgoing, Tap } from '../../client/invocation.js';
import type { FixedRule } from '../../mapping/rules.js';
import { FieldError } from '../../model/errors.js';
import { type Json, mapValues } from '../../model/json.js';
import type { WirePreview } from '../../model/service.js';
import { REDACTED } from '../../privacy/redact.js';
import { looksLikeCredential, MASK, maskHeaders } from '../../privacy/secrets.js';
import { shapeAt } from '../../schema/overlay.js';
import { valueAt } from '../../schema/value-paths.js';
import type { ConvertedTool } from '../../tools/converted-tool.js';
import { withField } from '../../tools/request/build-request.js';
import type { Call } from '../call.js';

/** What a preview needs of an `OperationRun`. */
interface PreviewedRun {
  tool: ConvertedTool;
  call: Call;
  inputs: Json[];
  hidden: Json[];
  inCallersTerms(error: unknown): unknown;
}

/** Shows each request to the call's observer, and then passes it to `tap` or sends it. */
export function showingRequests(run: PreviewedRun, tap: Tap | undefined): Tap {
  return async (invocation, way) => {
    // What cannot be previewed fails again when it is sent, and is reported there.
    const shown = invocation.token === undefined ? await tryPreview(run, invocation).catch(() => undefined) : undefined;
    run.call.noteRequest(shown instanceof FieldError ? undefined : shown);
    return tap ? tap(invocation, way) : way.next(invocation);
  };
}

/** A request as it would go on the wire, with secrets masked and `redact` applied. */
export async function previewOf(run: PreviewedRun, outgoing: Outgoing): Promise<WirePreview> {
  const shown = await tryPreview(run, outgoing);
  if (shown instanceof FieldError) throw run.inCallersTerms(shown);
  return shown;
}

/** Like `previewOf`, but it gives the fault of a field that the protocol cannot carry. */
export async function tryPreview(run: PreviewedRun, outgoing: Outgoing): Promise<WirePreview | FieldError> {
  const { tool, call } = run;
  const { fixed, wire } = tool.recipe.plan;
  // These are masked where they stand, since a codec or their shortness would hide them from the usual masking.
  const isSecret = ({ path, source }: FixedRule): boolean =>
    (looksLikeCredential(String(path.at(-1))) || (source.kind === 'literal' && source.isSecret === true)) &&
    typeof valueAt({ ...outgoing.request }, path) === 'string' &&
    !shapeAt(wire, path)?.isBytes;
  const request = fixed.reduce(
    (shown, rule) => (isSecret(rule) ? withField(shown, rule.path, MASK) : shown),
    outgoing.request,
  );
  try {
    const { method, url, headers, body } = await tool.source.client.preview({ ...outgoing, request });
    const { redactor } = tool;
    const hideQuoted = call.privacy.hideQuoted(redactor, run.inputs, run.hidden);
    const hide = (text: string): string => call.numbers.spellOut(hideQuoted(String(redactor.apply(text))));
    const byName = mapValues(headers, (value, name) => (redactor.hides(name) ? REDACTED : value));
    return { method, url: hide(url), headers: maskHeaders(byName, hide), body: body && hide(body) };
  } catch (error) {
    if (error instanceof FieldError) return error;
    throw error;
  }
}
