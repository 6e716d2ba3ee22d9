import { type AccountHolder, accountFieldOf } from '../../auth/accounts.js';
import { callValuesIn, signInOf } from '../../auth/entries.js';
import type { Config } from '../../config/config.js';
import { type FixedRule, loginValues, type Placed } from '../../mapping/rules.js';
import { type Reading, rootsRead } from '../../model/reading.js';
import { callsOf, type ServiceTools } from '../../tools/build-tools.js';
import type { Tool } from '../../tools/tool.js';
import { groupBy } from '../survey.js';
import { type Finding, finding } from './finding.js';

type PlacedReading = Reading & Placed;

const MAX_FIELDS_NAMED = 20;

/** Whether it reads the inbound `Authorization`, or all inbound headers at once. */
const readsInboundToken = ({ paths }: Reading): boolean =>
  paths.some(([root = 'headers', name = 'authorization']) => root === 'headers' && name === 'authorization');

const readingsOf = (rules: readonly FixedRule[]): PlacedReading[] =>
  rules.flatMap(({ source, place }) => (source.kind === 'from' ? { ...source.expression, place } : []));

/** Every expression whose value is sent to the service. What an exchange reads goes to the token endpoint. */
function sentValues({ source }: ServiceTools, tools: readonly Tool[]): PlacedReading[] {
  const { settings, computedHeaders, login } = source;
  const own = tools.flatMap(callsOf).filter((call) => call.source === source);
  const all = [
    ...callValuesIn(settings.authEntries.filter(({ kind }) => kind !== 'exchange' && kind !== 'oauth2')),
    ...(login ? loginValues(login) : []),
    ...readingsOf([...computedHeaders, ...own.flatMap(({ recipe }) => recipe.plan.fixed)]),
  ];
  return [...groupBy(all, ({ place, source: text }) => `${place} ${text}`).values()].map(([first]) => first);
}

/** Some accounts may lack a field on purpose. One that all lack is a typo. */
function unknownFields(values: readonly PlacedReading[], { name, accounts }: AccountHolder): Finding[] {
  const known = new Set([...(accounts?.values() ?? [])].flatMap((account) => Object.keys(account)));
  return values.flatMap((value) => {
    const field = accountFieldOf(value);
    if (field === undefined || known.size === 0 || known.has(field)) return [];
    const remedy = `Add it, or use one of: ${[...known].slice(0, MAX_FIELDS_NAMED).join(', ')}.`;
    return finding('unknown-caller', value.place, `no account of ${name} has the field ${field}`, remedy);
  });
}

/** How a service learns who calls. */
export function identityFindings(offer: ServiceTools, tools: readonly Tool[], config: Config): Finding[] {
  const { name, accounts, authEntries } = offer.source.settings;
  const values = sentValues(offer, tools);
  const forwarded = values.filter(readsInboundToken);
  const unfounded = accounts ? [] : values.filter((value) => rootsRead(value).includes('account'));
  const lacksToken =
    !config.server.auth && authEntries.some((entry) => entry.kind === 'exchange' && !entry.subjectToken);
  const signIn = signInOf(offer.source.settings);
  const lacksMatch = config.server.auth && signIn && !signIn.match;
  return [
    ...forwarded.map(({ place }) =>
      finding(
        'forwarded-token',
        place,
        `the caller's token for this server is passed on to ${name}, which MCP forbids`,
        'Give the service a token of its own with `auth.exchange`, `auth.signIn` or `accounts`.',
      ),
    ),
    ...unfounded.map(({ place, source }) =>
      finding(
        'unknown-caller',
        place,
        `${source} reads an account, and ${name} has none`,
        'Add `accounts` to the service.',
      ),
    ),
    ...unknownFields(values, offer.source.settings),
    ...(lacksMatch
      ? [
          finding(
            'unknown-caller',
            config.file ?? name,
            `the sign-in to ${name} has no \`match\`, so it cannot be served over HTTP`,
            'Name the claims that must be equal, as in `match: { user: email, caller: email }`.',
          ),
        ]
      : []),
    ...(lacksToken
      ? [
          finding(
            'unknown-caller',
            config.file ?? name,
            `${name} exchanges the caller's token, and without server.auth no caller has one`,
            'Set `server.auth.jwt`, or `subjectToken` under `auth.exchange`.',
          ),
        ]
      : []),
  ];
}
