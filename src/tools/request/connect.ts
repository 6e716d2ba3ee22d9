import { Authenticator } from '../../auth/authenticator.js';
import type { Login, LoginFields } from '../../auth/login.js';
import { Client } from '../../client/client.js';
import type { ClientHost } from '../../client/invocation.js';
import { isTruthy } from '../../mapping/expression.js';
import { type FixedRule, type LoginRules, loginValues, NO_RULES } from '../../mapping/rules.js';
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

/** A short number, such as a user's id, also stands in ordinary results. */
function isSecret([{ path, source }, value]: readonly [FixedRule, Json]): boolean {
  return source.kind === 'from' && (looksLikeCredential(String(path.at(-1))) || !/^\d{1,15}$/.test(asText(value)));
}

/** A service's `auth.login`, in the form that the client uses. */
function loginOf(source: RecipeSource, rules: LoginRules): Login & { recipe: RequestRecipe } {
  const recipe = followUpRecipe({ ...source, login: undefined }, rules, () => NO_RULES);
  // The reply is not shown: it may hold credentials that are not yet known as secrets.
  const failed = (cause: string): Refusal =>
    new Refusal(`Logging in to ${source.settings.name} failed: ${cause}. Check auth.login in the config.`);
  const valueIn = (reply: Reply, rule: FixedRule): Json => {
    try {
      return resolveValue(rule, { ...NOBODY, after: { reply, data: dataOf(reply.body) } });
    } catch (error) {
      if (!(error instanceof Rpc2McpError) || rule.source.kind !== 'from') throw error;
      throw failed(`its reply has nothing at ${rule.source.expression.source}`);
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
      const values = rules.set.map((rule) => [rule, valueIn(reply, rule)] as const);
      const withoutScheme = ([, value]: readonly [FixedRule, Json]): string => asText(value).replace(/^[A-Za-z]+ /, '');
      return fieldsOf(values, values.filter(isSecret).map(withoutScheme));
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
