import type { ServiceConfig } from '../../config/config.js';
import { parseMapping } from '../../mapping/read-mapping.js';
import type { MappedSteps, Mapping, ToolRules } from '../../mapping/rules.js';
import { SetupError } from '../../model/errors.js';
import { Secrets } from '../../privacy/secrets.js';
import { isServiceTool, type ServiceTool } from '../../tools/build-tools.js';
import { ConvertedTool } from '../../tools/converted-tool.js';
import { StepsTool } from '../../tools/steps/steps-tool.js';
import type { Tool } from '../../tools/tool.js';
import { faultOf } from '../survey.js';

/** Values to try for a `${NAME}` where the mapping needs a number, a duration, a zone, a flag or a keyword. */
const STAND_INS = ['1', '1s', 'UTC', 'true', 'keep', 'all', 'link', 'epoch-millis'];

function unrecordable({ place }: SetupError): SetupError {
  return new SetupError('a lock cannot follow a path, type or expression that comes from the environment', {
    place,
    remedy: 'Write it out, or give the variable a fallback as ${NAME:-value}.',
  });
}

/** Reads a mapping with no environment. A variable where text will not do gets a stand-in. */
function readUnexpanded(file: string, { text }: Mapping): Mapping {
  const lines = text.split('\n');
  const tried = new Map<string, number>();
  for (;;) {
    const variables = Object.fromEntries([...tried].map(([name, attempt]) => [name, STAND_INS[attempt]]));
    try {
      return parseMapping(file, text, { variables, needsSecrets: false }, new Secrets());
    } catch (error) {
      if (!(error instanceof SetupError)) throw error;
      const line = lines[Number(/\d+$/.exec(error.place ?? '')?.[0]) - 1] ?? '';
      const names = [...line.matchAll(/\$\{(\w+)\}/g)].map(([, name = '']) => name);
      const name = names.findLast((each) => error.reason.includes(variables[each] ?? `\${${each}}`)) ?? names[0];
      if (name === undefined) throw error;
      const attempt = (tried.get(name) ?? -1) + 1;
      if (attempt === STAND_INS.length) throw unrecordable(error);
      tried.set(name, attempt);
    }
  }
}

/** Only the keys whose text a lock repeats. The others, such as `maxArgs`, shape the tool that is really served. */
function withTextOf(rules: ToolRules, { args, encode, fixed, result, allow }: ToolRules = rules): ToolRules {
  return { ...rules, args, encode, fixed, result, allow };
}

function stepsWithTextOf(tool: MappedSteps, text: MappedSteps = tool): MappedSteps {
  const steps = tool.steps.map((step, at) => {
    const { when, each, rules } = text.steps[at] ?? step;
    return { ...step, when, each, rules: withTextOf(step.rules, rules) };
  });
  return { ...tool, steps, rules: withTextOf(tool.rules, text.rules), ownArguments: text.ownArguments };
}

function withText(tool: ServiceTool, unexpanded: Mapping): ServiceTool {
  const { mapping } = tool.source;
  const groups = mapping.groups.map(({ match, rules }, at) => ({
    match,
    rules: withTextOf(rules, unexpanded.groups[at]?.rules),
  }));
  const defaults = withTextOf(mapping.defaults, unexpanded.defaults);
  const source = { ...tool.source, mapping: { ...mapping, groups, defaults } };
  if (tool instanceof StepsTool) {
    const text = unexpanded.stepsTools.find(({ name }) => name === tool.written.name);
    return new StepsTool(tool.name, stepsWithTextOf(tool.written, text), source);
  }
  const { name } = mapping.tools.find(({ rules }) => rules === tool.ownRules) ?? {};
  const rules = withTextOf(tool.ownRules, unexpanded.tools.find((mapped) => mapped.name === name)?.rules);
  return new ConvertedTool(tool.name, tool.operation, source, rules);
}

/** The same tools with `${NAME}` left as it is written, so that no value from the environment reaches a lock. */
export function asWritten(tools: readonly Tool[], services: readonly ServiceConfig[]): Tool[] {
  const mappings = new Map<string, Mapping>();
  for (const { settings, mapping, mappingFile } of services)
    if (mappingFile && mapping.text.includes('${')) mappings.set(settings.name, readUnexpanded(mappingFile, mapping));
  return tools.map((tool) => {
    const unexpanded = mappings.get(tool.serviceName ?? '');
    if (!unexpanded || !isServiceTool(tool) || faultOf(tool)) return tool;
    try {
      const written = withText(tool, unexpanded);
      written.flattened;
      return written;
    } catch (error) {
      throw error instanceof SetupError ? unrecordable(error) : error;
    }
  });
}
