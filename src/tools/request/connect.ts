import { Authenticator } from '../../auth/authenticator.js';
import type { Login, LoginFields } from '../../auth/login.js';
import { Client } from '../../client/client.js';
import type { ClientHost } from '../../client/invocation.js';
import { isTruthy } from '../../mapping/expression.js';
import { type FixedRule, type LoginRules, loginValues, NO_RULES } from '../../mapping/rules.js';
import { saysItFailed } from '../../model/envelope.js';
import { Refusal, Rpc2McpError } from '../../model/errors.js';
import { ANONYMOUS } from '../../model/identity.js';
import { asText, type Json } from '../../model/json.js';
import { dataOf, factsOf, type Reply } from '../../model/reply.js';
import type { Service } from '../../model/service.js';
import { looksLikeCredential, MASK } from '../../privacy/secrets.js';
import { Normaliser } from '../../schema/normalise.js';
import type { RecipeSource, ServiceRules, ToolSource } from '../tool-source.js';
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

/** A service's `auth.login`, in the form that the client uses. */
function loginOf(source: RecipeSource, rules: LoginRules): Login & { recipe: RequestRecipe } {
  const recipe = followUpRecipe({ ...source, login: undefined }, rules, () => NO_RULES);
  // The reply is not shown: it may hold credentials that are not yet known as secrets.
  const { name, credentialNames } = source.settings;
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
    fieldsFrom(reply) {
      if (!reply.ok) throw failed(reply.status);
      if (saysItFailed(dataOf(reply.body))) throw failed('the service turned it down');
      const values = rules.set.map((rule) => [rule, valueIn(reply, rule)] as const);
      return fieldsOf(values, credentialsAmong(values));
    },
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

/** Makes a loaded definition ready to be called. `login` is the recipe of its login, if it has one. */
export function connect(
  service: Service,
  rules: ServiceRules,
  host: ClientHost,
): { source: ToolSource; login: RequestRecipe | undefined } {
  const source = { ...rules, service, normaliser: new Normaliser((ref) => service.resolveRef(ref)) };
  const login = rules.login && loginOf(source, rules.login);
  const client = new Client(service, rules.settings, new Authenticator(service, rules.settings, host, login));
  return { source: { ...source, client }, login: login?.recipe };
}
