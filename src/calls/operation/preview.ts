import type { Outgoing } from '../../client/invocation.js';
import { FieldError } from '../../model/errors.js';
import type { FieldPath } from '../../model/field-path.js';
import type { WirePreview } from '../../model/service.js';
import { looksLikeCredential, MASK, maskHeaders } from '../../privacy/secrets.js';
import { shapeAt } from '../../schema/overlay.js';
import { valueAt } from '../../schema/value-paths.js';
import { withField } from '../../tools/request/build-request.js';
import type { OperationRun } from './operation-run.js';

/** A request as it would go on the wire, with secrets masked. */
export async function previewOf(run: OperationRun, outgoing: Outgoing): Promise<WirePreview> {
  const shown = await tryPreview(run, outgoing);
  if (shown instanceof FieldError) throw run.inCallersTerms(shown);
  return shown;
}

/** Like `previewOf`, but it gives the fault of a field that the protocol cannot carry. */
export async function tryPreview({ tool, call }: OperationRun, outgoing: Outgoing): Promise<WirePreview | FieldError> {
  const { fixed, wire } = tool.recipe.plan;
  // These are masked where they stand, since a codec or their shortness would hide them from the usual masking.
  const isSecret = (path: FieldPath): boolean =>
    looksLikeCredential(String(path.at(-1))) &&
    typeof valueAt({ ...outgoing.request }, path) === 'string' &&
    !shapeAt(wire, path)?.isBytes;
  const request = fixed.reduce(
    (shown, { path }) => (isSecret(path) ? withField(shown, path, MASK) : shown),
    outgoing.request,
  );
  try {
    const { method, url, headers, body } = await tool.source.client.preview({ ...outgoing, request });
    return { method, url: call.mask(url), headers: maskHeaders(headers, call.mask), body: body && call.mask(body) };
  } catch (error) {
    if (error instanceof FieldError) return error;
    throw error;
  }
}
