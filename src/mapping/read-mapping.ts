import { unquoted } from '../model/near-miss.js';
import { suggest } from '../model/suggest.js';
import type { Secrets } from '../privacy/secrets.js';
import { type MappingSection, mappingFormat } from './format.js';
import type { Environment } from './placeholders.js';
import { placeholdersOf } from './placeholders.js';
import { readSteps } from './read-steps.js';
import { readToolRules } from './read-tool-rules.js';
import { RuleReader } from './rule-reader.js';
import type { MappedSteps, MappedTool } from './rules.js';
import { type Mapping, NO_RULES, type PromptRule, type ResourceRule, type SelectorRule } from './rules.js';
import { type Keys, YamlFile } from './yaml-file.js';

/** An operation that is copied from a page of documentation may have a non-breaking space. */
const withPlainSpaces = (selector: string): string => selector.replaceAll('\u00a0', ' ').trim();

function readTools(reader: RuleReader, section: MappingSection['tools']): Pick<Mapping, 'tools' | 'stepsTools'> {
  const tools: MappedTool[] = [];
  const stepsTools: MappedSteps[] = [];
  for (const [name, { operation, steps, title, description, examples, ...shared }] of Object.entries(section ?? {})) {
    const entry = reader.at(name);
    const wording = { title, description, examples };
    if (steps && operation !== undefined)
      throw entry.at('operation').error(`${name} has both operation and steps`, 'Make the operation one of the steps.');
    if (steps) {
      const read = readSteps(entry, steps, shared);
      stepsTools.push({ ...read, name, rules: { ...read.rules, ...wording } });
    } else {
      const selector = { ...entry.at('operation').placed, selector: (operation ?? name).trim() };
      tools.push({
        name,
        isByName: operation === undefined,
        operation: selector,
        rules: { ...readToolRules(entry, shared), ...wording },
      });
    }
  }
  return { tools, stepsTools };
}

function readResources(reader: RuleReader, section: MappingSection['resources']): ResourceRule[] {
  return Object.entries(section ?? {}).map(([uri, written]) => {
    if (!/^[a-z][a-z0-9+.-]*:\S+$/i.test(uri))
      throw reader.at(uri).error(`${uri} is not a URI`, 'Write it like orders://{id}.');
    return { ...reader.at(uri).placed, uri, ...(typeof written === 'string' ? { tool: written } : written) };
  });
}

function readPrompts(reader: RuleReader, section: MappingSection['prompts']): PromptRule[] {
  return Object.entries(section ?? {}).map(([name, { description, args: written = [], text }]) => {
    const entries = Array.isArray(written) ? written.map((each) => [each, ''] as const) : Object.entries(written);
    const args = entries.map(([key, given]) => {
      const about = typeof given === 'string' ? { description: given } : given;
      return {
        name: key.replace(/\?$/, ''),
        ...(about.description && { description: about.description }),
        ...(about.enum && { choices: about.enum.map(String) }),
        required: !key.endsWith('?'),
      };
    });
    const names = args.map((argument) => argument.name);
    const stray = placeholdersOf(text).find((placeholder) => !names.includes(placeholder));
    if (stray)
      throw reader
        .at(name, 'text')
        .error(
          `the prompt uses {${stray}}, which is not among its args`,
          names.length ? suggest(stray, names) : 'List it under args.',
        );
    return { ...reader.at(name).placed, name, description, args, text };
  });
}

/** Reads a mapping file. Its operations and field paths are checked later, against the definition. */
export async function readMapping(path: string, environment: Environment, secrets: Secrets): Promise<Mapping> {
  return mappingIn(await YamlFile.read(path, environment), secrets);
}

/** Like `readMapping`, for a text that need not be saved. */
export function parseMapping(path: string, text: string, environment: Environment, secrets: Secrets): Mapping {
  return mappingIn(YamlFile.fromText(path, text, environment), secrets);
}

function mappingIn(file: YamlFile, secrets: Secrets): Mapping {
  const { include, exclude = [], defaults, groups, tools, resources, prompts } = file.parse(mappingFormat);
  file.noteSecretVariables(secrets);
  const reader = new RuleReader(file, [], secrets);
  const selectors = (texts: readonly string[], ...keys: Keys): SelectorRule[] =>
    texts.map((written, index) => {
      const { text: selector, isMeant } = unquoted(withPlainSpaces(written));
      return { ...reader.at(...keys, index).placed, selector, isMeant };
    });
  return {
    text: file.text,
    include: include && selectors(include, 'include'),
    exclude: selectors(exclude, 'exclude'),
    defaults: defaults ? readToolRules(reader.at('defaults'), defaults) : NO_RULES,
    groups: (groups ?? []).map(({ match, ...shared }, index) => ({
      match: selectors(match, 'groups', index, 'match'),
      rules: readToolRules(reader.at('groups', index), shared),
    })),
    ...readTools(reader.at('tools'), tools),
    resources: readResources(reader.at('resources'), resources),
    prompts: readPrompts(reader.at('prompts'), prompts),
    warnings: reader.warnings,
  };
}
