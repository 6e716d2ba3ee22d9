import type { Config } from '../../config/config.js';
import { REFERENCE } from '../../mapping/placeholders.js';
import { YamlFile } from '../../mapping/yaml-file.js';
import { type Finding, finding } from './finding.js';

/** A note for each variable that the config or a mapping reads, and that has no value. */
export async function unsetVariables({ file, services }: Config, variables: NodeJS.ProcessEnv): Promise<Finding[]> {
  const findings = new Map<string, Finding>();
  for (const path of new Set([file, ...services.map(({ mappingFile }) => mappingFile)])) {
    if (path === undefined) continue;
    const yaml = await YamlFile.read(path, { variables, needsSecrets: false });
    const lines = yaml.text.split('\n');
    for (const [name, value] of yaml.variablesAt([])) {
      if (value !== undefined || variables[name] !== undefined || findings.has(name)) continue;
      const readsIt = (line: string): boolean =>
        !/^\s*#/.test(line) && [...line.matchAll(REFERENCE)].some(([, , other]) => other === name);
      const place = `${path}:${lines.findIndex(readsIt) + 1}`;
      findings.set(name, finding('unset-variable', place, `${name} is not set`, 'Set it before you serve or call.'));
    }
  }
  return [...findings.values()];
}
