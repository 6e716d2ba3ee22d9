import {
  type InputRequiredResult,
  inputRequired,
  inputResponse,
  type ServerContext,
} from '@modelcontextprotocol/server';
import type { SignInLink } from '../model/sign-in.js';

/** The link's id follows, so that an answer about one link is not taken for an answer about the next. */
const KEY_PREFIX = 'signIn_';
/** Clients give up on a call after a minute as a rule, and the call itself needs some of that. */
const WAIT_MS = 40_000;

const messageFor = ({ service }: SignInLink): string => `Sign in to ${service}, so that its tools can act as you.`;

/** Since 2026-07-28, the call ends with the link, and the client repeats it once the person has answered. */
export function offerInResult(link: SignInLink, ticket: string | undefined): InputRequiredResult {
  const request = inputRequired.elicitUrl({ message: messageFor(link), url: link.url });
  return inputRequired({ inputRequests: { [KEY_PREFIX + link.id]: request }, ...(ticket && { requestState: ticket }) });
}

/** Whether this request repeats a call that ended with a link. */
export function followsOffer({ mcpReq }: ServerContext): boolean {
  return Object.keys(mcpReq.inputResponses ?? {}).some((key) => key.startsWith(KEY_PREFIX));
}

/** Whether the person agreed to open this link. `undefined` if the request says nothing of it. */
export function agreedIn({ mcpReq }: ServerContext, link: SignInLink): boolean | undefined {
  const response = inputResponse(mcpReq.inputResponses, KEY_PREFIX + link.id);
  return response.kind === 'elicit' ? response.action === 'accept' : undefined;
}

/** Before 2026-07-28, the link goes to the client while its call stays open. `undefined` if no answer comes. */
export function offerDuringCall(
  link: SignInLink,
  { mcpReq }: ServerContext,
  timeout: number,
): Promise<boolean | undefined> {
  const params = { mode: 'url' as const, elicitationId: link.id, message: messageFor(link), url: link.url };
  return mcpReq.send({ method: 'elicitation/create', params }, { signal: mcpReq.signal, timeout }).then(
    ({ action }) => action === 'accept',
    () => undefined,
  );
}

/** Lets a client of those revisions close what it shows. Sending fails only if it has gone. */
export async function announceEnd({ id }: SignInLink, { mcpReq }: ServerContext): Promise<void> {
  await mcpReq.notify({ method: 'notifications/elicitation/complete', params: { elicitationId: id } }).catch(() => {});
}

/** Agreeing only opens the browser, so the sign-in is waited for. `undefined` if it takes too long. */
export async function outcomeOf(link: SignInLink, signal: AbortSignal): Promise<true | { fault: string } | undefined> {
  const late = AbortSignal.timeout(WAIT_MS);
  return link.outcome(AbortSignal.any([signal, late])).catch((error: unknown) => {
    if (signal.aborted || !late.aborted) throw error;
    return undefined;
  });
}
