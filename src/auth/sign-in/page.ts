import type { CallbackPage } from '../../model/sign-in.js';

const STYLE =
  ':root{color-scheme:light dark}body{font:1.1rem/1.5 system-ui,sans-serif;max-width:34rem;margin:15vh auto 0;' +
  'padding:0 1.25rem;overflow-wrap:anywhere}h1{font-size:1.5rem}';

/** The page's own address holds the authorization code, so it is neither cached nor passed on. */
const HEADERS = {
  'content-type': 'text/html; charset=utf-8',
  'content-security-policy': "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'",
  'cache-control': 'no-store',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
};

const escapeHtml = (text: string): string => text.replace(/[&<>"']/g, (each) => `&#${each.charCodeAt(0)};`);

function page(status: number, heading: string, ...paragraphs: string[]): CallbackPage {
  const html = [
    '<!doctype html><html lang="en"><meta charset="utf-8">',
    '<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">',
    `<title>${escapeHtml(heading)}</title><style>${STYLE}</style><main><h1>${escapeHtml(heading)}</h1>`,
    ...paragraphs.map((text) => `<p>${escapeHtml(text)}</p>`),
    '</main></html>\n',
  ].join('\n');
  return { status, headers: HEADERS, html };
}

export const signedInPage = (service: string): CallbackPage =>
  page(200, `You are signed in to ${service}`, 'You can close this tab and go back to what you were doing.');

export const stalePage = (): CallbackPage =>
  page(
    400,
    'This link has expired or was already used',
    'If you are not signed in yet, ask your assistant to try again. It will give you a new link.',
  );

export const failurePage = (status: number, service: string | undefined, cause: string): CallbackPage =>
  page(status, `The sign-in ${service ? `to ${service} ` : ''}failed`, cause, 'Try again to get a new link.');
