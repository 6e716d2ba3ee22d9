// The format of a service's `auth` and `accounts`.
import * as z from 'zod';
import { valuesByPath } from '../mapping/format.js';
import { count, textList } from '../mapping/format-values.js';

export const secret = z.string({
  error: ({ input }) => (input === undefined ? undefined : 'expected text; put it in quotes'),
});

export const callValue = z.strictObject({
  from: z
    .string()
    .describe("An expression over account, caller, headers and vars. The credential is then each caller's own."),
});

const NEITHER = 'expected text in quotes, or {from: EXPRESSION}';
const value = z.union([z.string({ error: ({ input }) => (input === undefined ? undefined : NEITHER) }), callValue]);

const tokenRequest = {
  tokenUrl: z.string(),
  clientId: value,
  clientSecret: value,
  scopes: textList.optional(),
  audience: textList.optional().describe("The provider's name for the service."),
  resource: textList.optional().describe("The service's URI (RFC 8707)."),
  params: z.record(z.string(), value).optional().describe('Further fields of the token request.'),
};

export const authFormat = z.strictObject({
  bearer: value.optional().describe('A token, sent as Authorization: Bearer.'),
  basic: z.strictObject({ user: value, password: value }).optional().describe('HTTP Basic authentication.'),
  apiKey: z
    .strictObject({
      value,
      header: z.string().optional(),
      query: z.string().optional(),
      cookie: z.string().optional(),
    })
    .optional()
    .describe("A key under one name. Without a name, the definition's security scheme gives it."),
  oauth2: z
    .strictObject(tokenRequest)
    .optional()
    .describe('Client credentials. The token is renewed before it expires.'),
  exchange: z
    .strictObject({
      ...tokenRequest,
      clientSecret: value.optional(),
      style: z.enum(['rfc8693', 'on-behalf-of']).optional().describe('on-behalf-of is for Entra ID. Default: rfc8693.'),
      subjectToken: value.optional().describe('The token to trade in. Default: the one that the caller came with.'),
    })
    .optional()
    .describe("Trade the caller's token for one that is meant for the service."),
  signIn: z
    .strictObject({
      issuer: z.string().optional().describe('The provider, whose endpoints are then discovered.'),
      authorizationUrl: z.string().optional(),
      tokenUrl: z.string().optional(),
      userinfoUrl: z.string().optional(),
      clientId: secret,
      clientSecret: secret.optional().describe("The client's secret. A public client has none."),
      scopes: textList
        .optional()
        .describe('The scopes to ask for. Default: openid and offline_access, where the issuer lists them.'),
      params: z
        .record(z.string(), secret)
        .optional()
        .describe('Further parameters of the sign-in link, such as access_type: offline.'),
      match: z
        .strictObject({
          user: z.string().describe('A claim of the person in the browser, such as email.'),
          caller: z.string().describe('The claim of the caller that it must equal.'),
        })
        .optional()
        .describe('Proves that the person who signs in is the caller. Required over HTTP.'),
      callbackPort: count.optional().describe('The port of the callback on 127.0.0.1, on stdio. Default: a free one.'),
    })
    .optional()
    .describe('Each person signs in with a browser: the authorization-code flow with PKCE.'),
  aws: z
    .strictObject({
      region: value,
      service: z.string().describe('Its signing name, such as s3 or execute-api.'),
      accessKeyId: value,
      secretAccessKey: value,
      sessionToken: value.optional(),
    })
    .optional()
    .describe('Sign each request with AWS Signature Version 4.'),
  login: z
    .strictObject({
      operation: z.string().describe('The operation that logs in. It is no tool.'),
      with: valuesByPath.optional().describe('Its fields, by path.'),
      set: valuesByPath.optional().describe("Fields of every other request, from the login's reply."),
      expired: z.string().optional().describe('Holds for a reply that says that the login has run out.'),
    })
    .optional()
    .describe('Log in through one of the operations, and keep its cookies.'),
});

export const accountFormat = z.record(z.string(), z.json());

export const accountsFormat = z
  .union([z.string(), z.record(z.string(), accountFormat)])
  .describe("A file, or each caller's values by key: a JWT's sub, or token:NAME. Expressions read them as account.");

export type AuthSection = z.output<typeof authFormat>;
export type WrittenValue = z.output<typeof value>;
