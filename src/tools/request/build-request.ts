import type { InputPlan } from '../../mapping/input-plan.js';
import type { FixedRule } from '../../mapping/rules.js';
import { Rpc2McpError } from '../../model/errors.js';
import { EACH, type FieldPath, pathToString, startsWith } from '../../model/field-path.js';
import { asText, isObject, type Json, mapValues, type WireValue } from '../../model/json.js';
import type { LongNumbers, Speller } from '../../model/long-numbers.js';
import type { Request } from '../../model/operation.js';
import { Redactor } from '../../privacy/redact.js';
import { looksLikeCredential } from '../../privacy/secrets.js';
import { wrongArguments } from '../../results/output.js';
import type { Complaint, Scope } from '../../schema/binding.js';
import { completeRequest } from '../../schema/complete.js';
import { Conformer } from '../../schema/conform.js';
import { argumentNameAt, explainIssue } from '../../schema/explain.js';
import { lockedFieldsIn } from '../../schema/locked-fields.js';
import { outlineOf } from '../../schema/outline.js';
import { shapeAt } from '../../schema/overlay.js';
import { toFieldType } from '../../schema/repair.js';
import { ANY } from '../../schema/shape.js';
import { changeAt, PathConflict, valueAt, withValueAt } from '../../schema/value-paths.js';

const NO_ARGUMENTS: Scope = { bindings: [], dissolved: [] };

export interface Draft {
  /** The caller's part of the request. */
  value: WireValue;
  scope: Scope;
  conformer: Conformer;
  complaints: Complaint[];
  /** Keys whose values an error must not repeat. */
  redact?: readonly string[] | undefined;
  /** Hears what each codec has made of a field. */
  onEncoded?: ((field: WireValue, wire: WireValue) => void) | undefined;
  /** Hears the whole request once it is valid, as it was before any codec. It may refuse it by throwing. */
  onChecked?: ((request: WireValue) => void) | undefined;
  /** The large integers that earlier replies had, which go through steps and code as text. */
  numbers?: LongNumbers | undefined;
  spell?: Speller;
  /** The page to ask for. One that the service itself gave is not judged. */
  page?: { path: FieldPath; value: Json; isTrusted: boolean } | undefined;
}

const nameOf = (scope: Scope, path: FieldPath): string => argumentNameAt(scope, path) ?? pathToString(path);

/** Whether a message may quote the value of a field. */
function mayQuote(path: FieldPath, { fixed }: InputPlan, { redact = [] }: Draft): boolean {
  const isPrivate = (step: unknown): boolean =>
    typeof step === 'string' && (looksLikeCredential(step) || new Redactor(redact).hides(step));
  return !path.some(isPrivate) && !fixed.some((rule) => startsWith(path, rule.path));
}

function encoded(request: WireValue, plan: InputPlan, draft: Draft): WireValue {
  const [{ encode, wire }, { scope, complaints, onEncoded }] = [plan, draft];
  const done = new Set<string>();
  return encode.reduce((value, { path: pattern, codec }) => {
    return changeAt(value, pattern, (field, path) => {
      const place = pathToString(path);
      // Two patterns can match one field; the tool's own comes first.
      if (field === null || done.has(place)) return field;
      done.add(place);
      const target = shapeAt(wire, path);
      try {
        const sent = toFieldType(
          codec.encode(field, target !== undefined && outlineOf(target).isBytes, draft.spell),
          target,
        );
        onEncoded?.(field, sent);
        return sent;
      } catch (error) {
        if (!(error instanceof Rpc2McpError)) throw error;
        const got = mayQuote(path, plan, draft) ? `, got ${JSON.stringify(asText(field).slice(0, 100))}` : '';
        complaints.push({ name: nameOf(scope, path), text: `expected ${error.reason}${got}` });
        return field;
      }
    });
  }, request);
}

/** A field with a type makes the right thing of such text by itself. One that takes any value would keep the text. */
function withNumbers(value: WireValue, path: FieldPath, plan: InputPlan, numbers: LongNumbers): WireValue {
  if (Array.isArray(value)) return value.map((item, index) => withNumbers(item, [...path, index], plan, numbers));
  if (isObject(value)) return mapValues(value, (member, key) => withNumbers(member, [...path, key], plan, numbers));
  const key = String(path.findLast((step) => typeof step === 'string'));
  const number = typeof value === 'string' ? numbers.numberFor(value, key) : undefined;
  if (number === undefined) return value;
  const field = outlineOf(shapeAt(plan.outer, path) ?? ANY);
  return field.admits('string') && field.admits('integer') && !field.is64Bit ? number : value;
}

/** Sets a field, whatever was there. */
function replaceAt(root: WireValue, path: FieldPath, value: WireValue): WireValue {
  return valueAt(root, path) === undefined ? withValueAt(root, path, value) : changeAt(root, path, () => value);
}

export function toRequest(value: WireValue): Request {
  if (!isObject(value)) return {};
  const request: Request = value.body === undefined ? {} : { body: value.body };
  for (const location of ['path', 'query', 'header', 'cookie'] as const) {
    const fields = value[location];
    if (isObject(fields)) request[location] = fields;
  }
  return request;
}

/** Adds fixed values and constants, validates the whole, and encodes it. Throws a `Refusal` that names every fault. */
export function buildRequest(plan: InputPlan, draft: Draft, fixedValue: (rule: FixedRule) => Json): Request {
  const { scope, conformer, complaints, redact = [], page } = draft;
  for (const path of lockedFieldsIn(draft.value, plan.outer, plan.locked))
    complaints.push({ name: nameOf(scope, path), text: 'cannot be set by the caller' });
  let value = plan.copies.reduce(
    (request, path) => changeAt(request, path, (copy) => toFieldType(copy, shapeAt(plan.outer, path))),
    draft.value,
  );
  for (const rule of plan.fixed) {
    try {
      value = withValueAt(value, rule.path, toFieldType(fixedValue(rule), shapeAt(plan.outer, rule.path)));
      if (rule.source.kind === 'uuid' && rule.path.includes(EACH))
        value = changeAt(value, rule.path, () => fixedValue(rule));
    } catch (error) {
      if (!(error instanceof PathConflict)) throw error;
      if (complaints.length === 0)
        complaints.push({
          name: nameOf(scope, rule.path.slice(0, -1)),
          text: `must leave room for ${pathToString(rule.path)}, which is fixed`,
        });
    }
  }
  if (page) value = replaceAt(value, page.path, toFieldType(page.value, shapeAt(plan.outer, page.path)));
  if (draft.numbers?.hasIntegers) value = withNumbers(value, [], plan, draft.numbers);
  value = completeRequest(value, plan.outer);
  const verdict = conformer.check(value, plan.outer);
  for (const issue of verdict.issues) {
    if (page?.isTrusted && startsWith(issue.path, page.path)) continue;
    const holdsPrivate =
      issue.kind === 'invalid' &&
      typeof issue.got === 'object' &&
      (redact.length > 0 || plan.fixed.some(({ path }) => startsWith(path, issue.path)));
    complaints.push(explainIssue(issue, scope, (path) => !holdsPrivate && mayQuote(path, plan, draft)));
  }
  const wire = plan.encode.length > 0 ? encoded(verdict.value, plan, draft) : verdict.value;
  if (complaints.length > 0) throw wrongArguments(complaints);
  draft.onChecked?.(verdict.value);
  return toRequest(wire);
}

/** The checks of a request that no caller's arguments stand behind. Its faults are named by field path. */
export function withoutArguments(): Pick<Draft, 'scope' | 'conformer' | 'complaints'> {
  return { scope: NO_ARGUMENTS, conformer: new Conformer(), complaints: [] };
}

/** A request whose fields are all fixed. */
export function fixedRequest(plan: InputPlan, fixedValue: (rule: FixedRule) => Json): Request {
  return buildRequest(plan, { value: {}, ...withoutArguments() }, fixedValue);
}

/** Sets a field of a finished request, whatever was there. */
export function withField(request: Request, path: FieldPath, value: WireValue): Request {
  return toRequest(replaceAt({ ...request }, path, value));
}
