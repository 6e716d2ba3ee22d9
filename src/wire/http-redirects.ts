import type { Body } from '../model/reply.js';
import type { HttpRequest } from './http-exchange.js';

/** What happened on the way from a request to the response that ended its redirects. */
export interface Redirection {
  first: HttpRequest;
  leftOrigin: boolean;
  isWrite: boolean;
  /** The first request may have changed something, and its answer did not rule that out. */
  mayFollowWrite: boolean;
}

interface ResponseHead {
  readonly request: HttpRequest;
  readonly status: number;
  readonly headers: Readonly<Record<string, string>>;
}

const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const SAFE_METHODS = new Set(['GET', 'HEAD', 'OPTIONS', 'QUERY']);
/** Any other header may hold something private, so it stays with the origin that it was meant for. */
const PUBLIC_HEADERS = /^(?:accept(?:-\w+)?|content-(?:type|length)|user-agent|range)$/;

const SIGN_IN_PATH =
  /[/_.-](?:(?:log|sign)[-_]?[io]n|sso|saml2?|auth|authori[sz]e|authenticate|sessions?\/new)(?:\.\w+)?\/?$|\/(?:log|sign)[-_]?in\//i;
const SIGN_OUT_PATH = /(?:log|sign)[-_]?(?:out|off)/i;
/** Single sign-on often asks for the name alone at first, or draws its form by script. */
const SIGN_IN_HEADING = /<(?:title|h1|form)\b[^<>]{0,500}>\s{0,200}(?:please )?(?:(?:sign|log)[ -]?[io]n\b|登录)/i;
const PASSWORD_INPUT = /<input\b[^<>]{0,500}\btype\s*=\s*["']?password/gi;

export const isSafeMethod = (method: string): boolean => SAFE_METHODS.has(method);

/** Where a `Location` or a link leads from `request`; `undefined` unless that is an HTTP URL. */
export function resolveLink(link: string, { origin, path }: HttpRequest): URL | undefined {
  // Header bytes are read as Latin-1, and servers send UTF-8.
  const url = URL.parse(Buffer.from(link, 'latin1').toString(), origin + path);
  return url?.protocol === 'http:' || url?.protocol === 'https:' ? url : undefined;
}

/** The request that a redirect asks for, or `undefined` when the response stands as the answer. */
export function redirected({ request, status, headers: { location } }: ResponseHead): HttpRequest | undefined {
  const url = REDIRECTS.has(status) && location ? resolveLink(location, request) : undefined;
  if (!url) return undefined;
  const isSafe = isSafeMethod(request.method);
  const isElsewhere = url.origin !== request.origin;
  const becomesGet = request.method !== 'HEAD' && (status === 303 || (status === 302 && request.method === 'POST'));
  // Only 307 and 308 promise that a write was not carried out, and a body is never handed to another origin.
  if (!becomesGet && ((!isSafe && status < 307) || (isElsewhere && (!isSafe || request.body)))) return undefined;
  const kept = Object.entries(request.headers).filter(
    ([name]) => (!isElsewhere || PUBLIC_HEADERS.test(name)) && !(becomesGet && name.startsWith('content-')),
  );
  return {
    method: becomesGet ? 'GET' : request.method,
    origin: url.origin,
    path: url.pathname + url.search,
    headers: Object.fromEntries(kept),
    body: becomesGet ? undefined : request.body,
  };
}

/** Whether a write has ended at a web page, such as a service's console, which says nothing about that write. */
export function isStrayPage({ request, status, headers }: ResponseHead, body: Body, redirection: Redirection): boolean {
  const { first, isWrite, mayFollowWrite } = redirection;
  if (!isWrite || status >= 300 || body.kind !== 'text') return false;
  const isDocument = /^\s*<(?:!doctype html|html)/i.test(body.text);
  if (!isDocument && !(/html/i.test(headers['content-type'] ?? '') && /^\s*</.test(body.text))) return false;
  const { accept = '' } = first.headers;
  if (/html/i.test(accept)) return false;
  if (/json/i.test(accept) && !accept.includes('*/*')) return true;
  // With no type declared, a form's answer may be a page. After 307 or 308, though, that page got the write itself.
  const placeOf = ({ path }: HttpRequest): string => path.replace(/\/?(?:\?.*)?$/, '');
  return isDocument && !mayFollowWrite && !placeOf(request).endsWith(placeOf(first));
}

/** Whether the redirects from `first` ended at a web page that asks a person to sign in. */
export function isSignInPage({ request, status, headers }: ResponseHead, body: Body, first: HttpRequest): boolean {
  if (status >= 300 || !/html/i.test(headers['content-type'] ?? '') || body.kind === 'json') return false;
  const pathOf = ({ path }: HttpRequest): string => path.replace(/[?;].*/, '');
  // For a call that signs in or out, such a page may be the right answer.
  if (SIGN_IN_PATH.test(pathOf(first)) || SIGN_OUT_PATH.test(pathOf(first))) return false;
  if (SIGN_IN_PATH.test(pathOf(request))) return true;
  // A page that was asked for may have a sign-in form in a corner, and one that changes a password has several inputs.
  if (body.kind !== 'text' || /html/i.test(first.headers.accept ?? '')) return false;
  return SIGN_IN_HEADING.test(body.text) || body.text.match(PASSWORD_INPUT)?.length === 1;
}
