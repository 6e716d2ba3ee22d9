import { Authenticator } from '../../auth/authenticator.js';
import { Client } from '../../client/client.js';
import type { ClientHost } from '../../client/invocation.js';
import type { Service } from '../../model/service.js';
import { Normaliser } from '../../schema/normalise.js';
import type { ServiceRules, ToolSource } from '../tool-source.js';
import { loginOf } from './login.js';
import type { RequestRecipe } from './request-recipe.js';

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
