import { load } from '../support/spec.mjs';
import { startUpstream } from '../support/upstream.mjs';

export const ISSUER = 'https://id.example';

/** The context of a call by someone whose JWT has been verified. */
export const as = (sub, token = `inbound-of-${sub}`) => ({
  caller: { iss: ISSUER, sub },
  headers: { authorization: `Bearer ${token}` },
});

export const formOf = ({ text }) => new URLSearchParams(text);

/** A token endpoint for one test. By default it numbers its tokens, and names the subject or client in each. */
export async function startTokenEndpoint(answer) {
  const endpoint = await startUpstream(async (request, response, count) => {
    const form = formOf(request);
    const client = atob(request.headers.authorization?.slice(6) ?? '').split(':')[0];
    const owner = (form.get('subject_token') ?? form.get('assertion'))?.replace('inbound-of-', '') ?? client;
    const granted = { access_token: `granted-${count}-to-${owner}`, token_type: 'Bearer', expires_in: 300 };
    return answer ? answer({ form, granted, count, request, response }) : { json: granted };
  });
  return { ...endpoint, client: { tokenUrl: `${endpoint.url}/token`, clientId: 'mcp', clientSecret: 'client-secret' } };
}

/** A service with the one operation `run`. `sentAs` gives the headers that a successful call sent. */
export async function loadWith(service, more = {}) {
  const api = await load({ operations: { run: {} }, service, ...more });
  const sentAs = async (context, args = {}) => {
    const { status, text } = await api.call(args, context);
    if (status !== 'ok') throw new Error(text);
    return api.requests.at(-1).headers;
  };
  return { ...api, sentAs };
}
