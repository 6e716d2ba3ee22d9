import type { ServiceConfig } from '../../config/config.js';
import { readMapping } from '../../mapping/read-mapping.js';
import type { Mapping } from '../../mapping/rules.js';
import { SetupError } from '../../model/errors.js';
import { Secrets } from '../../model/secrets.js';
import type { ListedTool } from '../../tools/listed-tool.js';
import { Tool } from '../../tools/tool.js';
import { faultOf } from '../survey.js';

/** Reads a mapping with no environment. A variable where text will not do, such as a duration, gets a stand-in. */
async function readUnexpanded(file: string, expanded: Mapping): Promise<Mapping> {
  const lines = expanded.text.split('\n');
  const standIns = ['1', '1s', 'UTC', 'true', 'keep', 'all'];
  const tried = new Map<string, number>();
  for (;;) {
    const variables = Object.fromEntries([...tried].map(([name, attempt]) => [name, standIns[attempt]]));
    try {
      return await readMapping(file, { variables, needsSecrets: false }, new Secrets());
    } catch (error) {
      if (!(error instanceof SetupError)) throw error;
      const line = lines[Number(/\d+$/.exec(error.place ?? '')?.[0]) - 1] ?? '';
      const names = [...line.matchAll(/\$\{(\w+)\}/g)].map(([, name = '']) => name);
      const name = names.findLast((each) => error.reason.includes(variables[each] ?? `\${${each}}`)) ?? names[0];
      const attempt = (tried.get(name ?? '') ?? -1) + 1;
      // Such a variable shapes the tools themselves, so its real value has to stay.
      if (name === undefined || attempt === standIns.length) return expanded;
      tried.set(name, attempt);
    }
  }
}

/** The same tools with `${NAME}` left as it is written, so that a lock is the same in every environment. */
export async function asWritten(
  tools: readonly ListedTool[],
  services: readonly ServiceConfig[],
): Promise<ListedTool[]> {
  const mappings = new Map<string, Mapping>();
  for (const { settings, mapping, mappingFile } of services)
    if (mappingFile && mapping.text.includes('${'))
      mappings.set(settings.name, await readUnexpanded(mappingFile, mapping));
  return tools.map((tool) => {
    const mapping = tool instanceof Tool && mappings.get(tool.source.settings.name);
    if (!(tool instanceof Tool && mapping)) return tool;
    const { name } = tool.source.mapping.tools.find(({ rules }) => rules === tool.ownRules) ?? {};
    const rules = mapping.tools.find((mapped) => mapped.name === name)?.rules ?? tool.ownRules;
    const written = new Tool(tool.name, tool.operation, { ...tool.source, mapping }, rules);
    return faultOf(written) ? tool : written;
  });
}
