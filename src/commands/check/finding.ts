import type { Finding } from '../../model/outcomes.js';
import { isUrl } from '../../model/service-settings.js';
import { isServiceTool } from '../../tools/build-tools.js';
import type { Tool } from '../../tools/tool.js';

export const LEVELS = ['error', 'warning', 'note'] as const;
export type Level = (typeof LEVELS)[number];

export const RULES = {
  'stale-mapping': { level: 'error', about: 'A mapping does not fit its definition.' },
  'bad-example': { level: 'error', about: "A mapping's example would be refused by its own tool." },
  'too-many-tools': { level: 'error', about: 'A listing has more tools than some hosts accept.' },
  'broken-operation': { level: 'warning', about: 'An operation cannot be read, and gives no tool.' },
  'unreachable-definition': { level: 'warning', about: 'A remote definition is out of reach, and was not checked.' },
  'unverified-tls': { level: 'warning', about: "A service's certificate is not checked." },
  'forwarded-token': { level: 'warning', about: "A caller's token for this server is passed on to a service." },
  'unknown-caller': { level: 'warning', about: 'A credential needs something of the caller that no call has.' },
  'load-warning': { level: 'warning', about: 'Something was wrong or lost in reading a file.' },
  'unmatched-glob': { level: 'warning', about: "A toolset's glob matches no tool." },
  'large-schema': { level: 'warning', about: 'A schema is larger than some hosts keep whole.' },
  'long-description': { level: 'warning', about: "A mapping's description or example is cut from the listing." },
  'long-instructions': { level: 'warning', about: 'Instructions are longer than some hosts keep.' },
  'tool-tokens': { level: 'warning', about: 'A tool costs more tokens than its budget.' },
  'toolset-tokens': { level: 'warning', about: 'A listing costs more tokens than its budget.' },
  'folded-argument': { level: 'warning', about: 'An argument takes a nested value whose fields are only sketched.' },
  'missing-description': { level: 'warning', about: 'A tool has no description.' },
  'duplicate-description': { level: 'warning', about: 'Several tools have the same description.' },
  'bad-definition-example': { level: 'warning', about: "A definition's example does not fit its own field." },
  'secret-argument': { level: 'warning', about: 'A secret has to pass through the model.' },
  'unconfirmed-destructive': { level: 'warning', about: 'A destructive tool runs without asking a person.' },
  'confirmation-in-code': { level: 'warning', about: 'A tool asks a person first, so code cannot call it.' },
  'unset-variable': { level: 'note', about: 'An environment variable that calls need is not set.' },
  'undescribed-argument': { level: 'note', about: 'A required argument has no description.' },
  'skipped-default': { level: 'note', about: 'A default does not fit some operations.' },
  'search-mode': { level: 'note', about: 'Tools are offered through search, not listed.' },
} as const satisfies Record<string, { level: Level; about: string }>;
export type Rule = keyof typeof RULES;

export type { Finding };

export function finding(rule: Rule, place: string, reason: string, remedy: string, tool?: string): Finding {
  return { rule, ...RULES[rule], place, ...(tool !== undefined && { tool }), reason, remedy };
}

/** A URL's user and query can hold a secret. */
export function definitionPlace({ name, specs: [spec = name] }: { name: string; specs: readonly string[] }): string {
  return isUrl(spec) ? spec.replace(/\/\/[^/]*@/, '//').replace(/[?#].*/, '') : spec;
}

/** A finding about a tool, at its entry in the mapping or else in its definition. */
export function toolFinding(rule: Rule, tool: Tool, reason: string, remedy: string): Finding {
  const place = isServiceTool(tool) ? tool.ownRules.place || definitionPlace(tool.source.settings) : tool.name;
  return finding(rule, place, reason, remedy, tool.name);
}
