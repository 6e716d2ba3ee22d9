import {
  CLIENT_CAPABILITIES_META_KEY,
  type ElicitRequestFormParams,
  type InputRequiredResult,
  inputRequired,
  inputResponse,
  MissingRequiredClientCapabilityError,
  SdkError,
  SdkErrorCode,
  type Server,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { durationToString } from '../model/duration.js';
import { messageOf } from '../model/errors.js';
import { isObject } from '../model/json.js';

const KEY = 'confirm';

/** A yes, a no, or why there is neither. */
export type ConfirmationAnswer = boolean | { fault: string };

/** Some hosts cannot show a form without fields, so there is one. Accepting with it left alone is a yes. */
function form(question: string): ElicitRequestFormParams {
  return {
    message: question,
    requestedSchema: { type: 'object', properties: { [KEY]: { type: 'boolean', title: 'Go ahead', default: true } } },
  };
}

function isYes({ action, content }: { action: string; content?: Record<string, unknown> | undefined }): boolean {
  return action === 'accept' && (content?.[KEY] ?? true) === true;
}

/** Whether the client can show a form, or open a link. A capability that names no mode means forms. */
export function canElicit(mode: 'form' | 'url', server: Server, { mcpReq }: ServerContext): boolean {
  const envelope: Readonly<Record<string, unknown>> | undefined = mcpReq.envelope;
  const capabilities = envelope?.[CLIENT_CAPABILITIES_META_KEY] ?? server.getClientCapabilities();
  const elicitation = isObject(capabilities) ? capabilities.elicitation : undefined;
  return (
    isObject(elicitation) && (elicitation[mode] !== undefined || (mode === 'form' && elicitation.url === undefined))
  );
}

/** Since 2026-07-28, a capability that a call needs and the client lacks must be this error, not a result. */
export function cannotAsk(tool: string): Error {
  return new MissingRequiredClientCapabilityError(
    { requiredCapabilities: { elicitation: { form: {} } } },
    `Nothing was sent: a person must confirm ${tool}, and this client cannot ask. Use a client that supports MCP elicitation.`,
  );
}

/** Before 2026-07-28, the question goes to the client while its call stays open, which binds the two. */
export async function askDuringCall(
  question: string,
  { mcpReq }: ServerContext,
  timeout: number,
): Promise<ConfirmationAnswer> {
  try {
    return isYes(
      await mcpReq.send({ method: 'elicitation/create', params: form(question) }, { signal: mcpReq.signal, timeout }),
    );
  } catch (error) {
    const isLate = error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout;
    return {
      fault: isLate
        ? `it expired after ${durationToString(timeout)} (server.confirmWithin)`
        : `the client failed to ask (${messageOf(error)})`,
    };
  }
}

/** Since 2026-07-28, the call ends with the question, and the client repeats it with the answer and the ticket. */
export function askInResult(question: string, ticket: string): InputRequiredResult {
  return inputRequired({ inputRequests: { [KEY]: inputRequired.elicit(form(question)) }, requestState: ticket });
}

/** The answer in a repeated call, if it has one. */
export function answerIn({ mcpReq }: ServerContext): boolean | undefined {
  const response = inputResponse(mcpReq.inputResponses, KEY);
  return response.kind === 'elicit' ? isYes(response) : undefined;
}
