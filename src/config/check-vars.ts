import type { Expression } from '../mapping/expression.js';
import { allRulesOf } from '../mapping/rules.js';
import { SetupError } from '../model/errors.js';
import { nearMiss } from '../model/near-miss.js';
import { fieldsRead } from '../model/reading.js';
import type { Config } from './config.js';

/** Refuses an `allow` that reads a slip for one of the toolsets' `vars`, since `vars.stag != 'prod'` always holds. */
export function checkVarsRead({ services, toolsets }: Config, placeOfToolset: (name: string) => string): void {
  const known = [...toolsets.values()].flatMap(({ vars }) => Object.keys(vars));
  if (known.length === 0) return;
  const check = (rule: Expression, place: string): void => {
    for (const name of fieldsRead(rule, 'vars')) {
      const meant = name && !known.includes(name) && !rule.source.includes(`"${name}"`) && nearMiss(name, known);
      if (!meant) continue;
      throw new SetupError(`allow: no toolset has vars.${name}`, {
        place,
        remedy: `Did you mean ${meant}? If it is meant as it stands, write "${name}" in double quotes.`,
      });
    }
  };
  for (const [name, { allow }] of toolsets) if (allow) check(allow, placeOfToolset(name));
  for (const { mapping } of services)
    for (const rule of allRulesOf(mapping).flatMap(({ allow = [] }) => allow)) check(rule, rule.place);
}
