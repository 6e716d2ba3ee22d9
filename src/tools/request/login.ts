// Turns the rules under `auth.login` into a request, and its reply into the fields of later ones.
import { isShared } from '../../auth/entries.js';
import { Jars, type Login, type LoginFields, LoginSession } from '../../auth/login.js';
import { isTruthy } from '../../mapping/expression.js';
import { variablesIn } from '../../mapping/placeholders.js';
import { type FixedRule, type LoginRules, loginValues, NO_RULES } from '../../mapping/rules.js';
import type { Credential } from '../../model/credential.js';
import { saysItFailed } from '../../model/envelope.js';
import { Refusal, Rpc2McpError, SetupError, UnavailableError } from '../../model/errors.js';
import { ANONYMOUS } from '../../model/identity.js';
import { asText, type Json } from '../../model/json.js';
import type { Request } from '../../model/operation.js';
import { dataOf, factsOf, type Reply } from '../../model/reply.js';
import type { DefinitionLogin } from '../../model/service.js';
import type { ServiceSettings } from '../../model/service-settings.js';
import { looksLikeCredential, MASK, type Secrets } from '../../privacy/secrets.js';
import type { RecipeSource, ServiceRules } from '../tool-source.js';
import { fixedRequest, withField } from './build-request.js';
import { followUpRecipe, type RequestRecipe } from './request-recipe.js';
import { resolveValue, type ValueScope } from './values.js';

const NOBODY: ValueScope = { tool: 'login', identity: ANONYMOUS, args: {} };

function fieldsOf(values: readonly (readonly [FixedRule, Json])[], secrets: readonly string[]): LoginFields {
  return {
    secrets,
    addTo: (request, applies) =>
      values.reduce(
        (changed, [{ path }, value]) => (applies(path) ? withField(changed, path, value) : changed),
        request,
      ),
  };
}

const NAMES_PROOF = /sess|sid$|auth(?!or)|jwt|ticket|[cx]srf|nonce|bearer|key$|hash$/i;
const NAMES_SUBJECT =
  /company|tenant|org|user|account|customer|mail|name|region|locale|lang|role|workspace|project|site|branch|shop|store|realm|database|instance|domain|host|ur[li]$/i;
/** With a credential that is named as one, a further value must be this long to pass for another. */
const MIN_UNNAMED_TOKEN = 20;

/** The credentials among what a login sets. A company's name or a user's id also stands in ordinary results. */
function credentialsAmong(values: readonly (readonly [FixedRule, Json])[]): string[] {
  const found = values.flatMap(([{ path, source }, value]) => {
    if (source.kind !== 'from') return [];
    const names = [String(path.at(-1)), ...source.expression.paths.flatMap((read) => read.slice(1).slice(-1))];
    const isNamed = names.some((name) => looksLikeCredential(name) || NAMES_PROOF.test(name));
    if (!isNamed && names.some((name) => NAMES_SUBJECT.test(name))) return [];
    return { isNamed, text: isNamed ? asText(value).replace(/^[A-Za-z]+ /, '') : asText(value) };
  });
  const least = found.some(({ isNamed }) => isNamed) ? MIN_UNNAMED_TOKEN : 0;
  const looksRandom = (text: string): boolean =>
    text.length >= least && !/\s|^\d{1,15}$|^\p{Lu}?\p{Ll}{1,14}$/u.test(text);
  return found.filter(({ isNamed, text }) => isNamed || looksRandom(text)).map(({ text }) => text);
}

function replyReader({ name, credentialNames }: ServiceSettings, rules: LoginRules): Login['fieldsFrom'] {
  // The reply is not shown: it may hold credentials that are not yet known as secrets.
  const own = credentialNames?.find((each) => each.startsWith('auth.login')) ?? 'auth.login';
  const failed = (cause: string, advice = `Check ${own} in the config.`): Refusal =>
    new Refusal(`Logging in to ${name} failed: ${cause}. ${advice}`);
  const valueIn = (reply: Reply, rule: FixedRule): Json => {
    try {
      return resolveValue(rule, { ...NOBODY, after: { reply, data: dataOf(reply.body) } });
    } catch (error) {
      if (!(error instanceof Rpc2McpError) || rule.source.kind !== 'from') throw error;
      // Many services turn a wrong password down under a status of success.
      const advice = `Most likely the user or the password is wrong: check ${own}. If both are right, check that path.`;
      throw failed(`its reply has nothing at ${rule.source.expression.source}`, advice);
    }
  };
  return (reply) => {
    if (!reply.ok) throw failed(reply.status);
    if (saysItFailed(dataOf(reply.body))) throw failed('the service turned it down');
    const values = rules.set.map((rule) => [rule, valueIn(reply, rule)] as const);
    return fieldsOf(values, credentialsAmong(values));
  };
}

/** A service's `auth.login`, in the form that the client uses. */
export function loginOf(source: RecipeSource, rules: LoginRules): Login & { recipe: RequestRecipe } {
  const recipe = followUpRecipe({ ...source, login: undefined }, rules, () => NO_RULES);
  return {
    recipe,
    operation: recipe.operation,
    masked: fieldsOf(
      rules.set.map((rule) => [rule, MASK]),
      [],
    ),
    values: loginValues(rules),
    request: (identity) =>
      fixedRequest(recipe.plan, (rule) => resolveValue(rule, { ...NOBODY, identity, service: source.settings })),
    fieldsFrom: replyReader(source.settings, rules),
    saysExpired(reply) {
      try {
        return rules.expired !== undefined && isTruthy(rules.expired.evaluate(dataOf(reply.body), factsOf(reply)));
      } catch {
        // The expression was written for another kind of reply, so this one does not say that the login has run out.
        return false;
      }
    },
  };
}

/** `check` leaves an unset `${NAME}` as it is, and a wrong password may lock an account. */
const isUnset = ({ source }: FixedRule): boolean =>
  source.kind === 'literal' && variablesIn(asText(source.value), { variables: {}, needsSecrets: false }).length > 0;

function credentialsIn(request: Request): Credential[] {
  return (['header', 'query', 'cookie'] as const).flatMap((place) =>
    Object.entries(request[place] ?? {}).map(([name, value]) => ({ in: place, name, value: asText(value) })),
  );
}

/** The login for fetching a definition. A caller's own is not used for that, and `specHeaders` take its place. */
export function definitionLogin(
  { settings, login: rules }: Pick<ServiceRules, 'settings' | 'login'>,
  secrets: Secrets,
): DefinitionLogin | undefined {
  if (!rules || Object.keys(settings.specHeaders).length > 0 || rules.with.some(isUnset)) return undefined;
  if (loginValues(rules).length > 0 || !settings.authEntries.every(isShared)) return undefined;
  const paths = rules.set.flatMap(({ source }) => (source.kind === 'from' ? source.expression.paths : []));
  const request = (): Request =>
    rules.with.reduce((sent, rule) => withField(sent, rule.path, resolveValue(rule, NOBODY)), {});
  return {
    operation: rules.operation,
    pathsRead: paths.flatMap(([root, ...rest]) => (root === 'reply' ? [rest] : [])),
    async during(send, work) {
      const fieldsFrom = replyReader(settings, rules);
      const session = await LoginSession.open({ fieldsFrom }, secrets, undefined, async (cookies) => {
        const reply = await send(request(), cookies);
        if (reply.transient) throw new UnavailableError(`logging in failed: ${reply.status}`, { place: settings.name });
        return reply;
      }).catch((error: unknown) => {
        throw error instanceof Refusal ? new SetupError(error.message, { place: rules.place }) : error;
      });
      const jars = new Jars(secrets, Number.POSITIVE_INFINITY);
      try {
        const fields = credentialsIn(session.fields.addTo({}, () => true));
        return await work({ fields, cookies: await session.cookiesOf('', jars, () => false) });
      } finally {
        session.end();
        jars.release();
      }
    },
  };
}
