// Makes the text of docs/reference.md from the commands, the JSON Schemas and the rules of `check`.
// To change a line of that page, change its description in `src`, and run `node scripts/write-schemas.mjs`.
import * as dubboAdvice from '../src/adapters/dubbo/advice.ts';
import * as graphqlAdvice from '../src/adapters/graphql/advice.ts';
import { BUILT_IN_ADAPTERS } from '../src/adapters/index.ts';
import * as openapiAdvice from '../src/adapters/openapi/findings.ts';
import * as soapAdvice from '../src/adapters/soap/advice.ts';
import { createProgram } from '../src/cli/program.ts';
import { LEVELS, RULES } from '../src/commands/check/finding.ts';
import { schemaFiles } from '../src/commands/json-schemas.ts';

export { schemaFiles };

const code = (text) => `\`${text}\``;
const codes = (texts) => texts.map(code).join(', ');
const oneOf = (values) => (values?.length ? `One of ${codes(values)}.` : '');

/** A description is plain text outside its backticks, where Markdown would read these signs. */
const escaped = (text) => text.replace(/`[^`]*`|[*<$]/g, (found) => (found.length > 1 ? found : `\\${found}`));
const sentence = (text) => escaped(text.replace(/^[a-z](?=[a-z]*[ ,:])/, (c) => c.toUpperCase()).replace(/\.?$/, '.'));
/** Puts a list of values before the sentence that names the default. */
const withValues = (text, values) =>
  text.replace(/ (?=Default: )|$/, (gap) => (values ? ` ${oneOf(values)}${gap}` : gap));
const entry = (name, ...said) => `- ${code(name)}: ${said.filter(Boolean).join(' ')}`;

function flagEntry({ flags, description, argChoices, defaultValue }) {
  const fallback = defaultValue !== undefined && `Default: ${code(defaultValue)}.`;
  return entry(flags, sentence(description), oneOf(argChoices), fallback);
}

function commandSections() {
  const { commands } = createProgram();
  const linesOf = (command) => command.options.map(flagEntry);
  const [serve, tools] = ['serve', 'tools'].map((name) => linesOf(commands.find((one) => one.name() === name)));
  const shared = serve.filter((line) => tools.includes(line));
  const takesShared = (command) => shared.every((line) => linesOf(command).includes(line));
  const section = (command) => {
    const again = takesShared(command) ? [] : command.options.filter((flag) => shared.includes(flagEntry(flag)));
    const own = linesOf(command).filter((line) => !shared.includes(line));
    const about = sentence(command.description());
    const operands = command.registeredArguments.map((one) =>
      entry(one.name().toUpperCase(), sentence(one.description)),
    );
    return [
      `### ${command.name()}`,
      again.length > 0 ? `${about} It takes ${codes(again.map(({ long }) => long))}.` : about,
      [...operands, ...own].join('\n'),
    ];
  };
  const others = commands.filter((command) => !takesShared(command)).map((command) => command.name());
  return [`Every command but ${codes(others)} takes these flags:`, shared.join('\n'), ...commands.flatMap(section)];
}

/** Only a repeat of a tool's or an argument's keys is longer than this, and its description says so. */
const LONGEST_REPEAT = 15;

/** Lists the keys of one file. A key that stands in several places is described at the first, and named at the others. */
class KeyLists {
  #described = new Set();

  constructor(schema) {
    this.schema = schema;
  }

  /** Every form that a value may take, through unions and references. */
  #forms(node) {
    const name = node.$ref?.split('/').at(-1);
    const inner = name ? [this.schema.definitions[name]] : (node.anyOf ?? node.allOf ?? []);
    return [node, ...inner.flatMap((one) => this.#forms(one))];
  }

  /** The keys of an object, or else of the objects in a list or a map. */
  keysOf(node, depth = 0) {
    const forms = this.#forms(node);
    // `{from: EXPRESSION}` is a form of value, which the page explains once.
    const own = forms.find((form) => form.properties && !form.properties.from);
    if (own) return { keys: own.properties, step: '' };
    for (const { items, additionalProperties } of depth === 0 ? forms : []) {
      const { keys } = this.keysOf(items ?? additionalProperties ?? {}, 1);
      if (keys) return { keys, step: items ? '[]' : '.NAME' };
    }
    return {};
  }

  #entries(keys, prefix, skipped) {
    const [lines, named] = [[], []];
    for (const [key, node] of Object.entries(keys)) {
      if (skipped.includes(key)) continue;
      const identity = key + JSON.stringify(node);
      const { keys: innerKeys, step } = this.keysOf(node);
      if (this.#described.has(identity) || !(node.description || innerKeys || node.enum)) {
        named.push(key);
        continue;
      }
      this.#described.add(identity);
      const inner = this.#entries(innerKeys ?? {}, `${prefix}${key}${step}.`, []);
      const values = this.#forms(node).find((form) => form.enum)?.enum;
      const isRepeat = inner.named.length > LONGEST_REPEAT;
      const label = inner.lines.length > 0 ? 'Other keys' : 'Keys';
      const more = !isRepeat && inner.named.length > 0 && `${label}: ${codes(inner.named)}.`;
      const said = [withValues(escaped(node.description ?? ''), values).trim(), more];
      lines.push(...(said.some(Boolean) ? [entry(prefix + key, ...said)] : []), ...inner.lines);
    }
    return { lines, named };
  }

  /** The keys below `path`, less those that have a section of their own. */
  section(title, path, skipped = []) {
    const node = path.reduce((parent, key) => this.keysOf(parent).keys[key], this.schema);
    const { lines, named } = this.#entries(this.keysOf(node).keys, '', ['$schema', 'version', ...skipped]);
    const rest = named.length > 0 && `It also takes ${codes(named)}.`;
    return [title && `### ${title}`, title && node.description && escaped(node.description), lines.join('\n'), rest];
  }
}

function ruleSections() {
  const declared = [dubboAdvice, graphqlAdvice, openapiAdvice, soapAdvice].flatMap(Object.values);
  const ofAdapters = [...new Set(BUILT_IN_ADAPTERS.flatMap(({ checkRules = [] }) => checkRules))].map((id) => {
    const rule = declared.find((one) => one.id === id);
    if (!rule) throw new Error(`Export the rule ${id}, and import its file in scripts/reference.mjs.`);
    return rule;
  });
  const rules = [...Object.entries(RULES).map(([id, rule]) => ({ id, ...rule })), ...ofAdapters];
  return LEVELS.flatMap((level) => [
    `### ${level[0].toUpperCase()}${level.slice(1)}s`,
    rules.flatMap((rule) => (rule.level === level ? entry(rule.id, escaped(rule.about)) : [])).join('\n'),
  ]);
}

export function referencePage() {
  const files = schemaFiles();
  const [config, mapping, tests] = ['config', 'mapping', 'test'].map(
    (name) => new KeyLists(JSON.parse(files[`${name}.schema.json`])),
  );
  const blocks = [
    '<!-- Written by scripts/write-schemas.mjs. Do not edit. -->',
    '# Reference',
    'Every [flag](#commands), every key of a [config](#config), a [mapping](#mapping) and a [test file](#test-files), and every [rule of `check`](#rules-of-check). Each file starts with `version: 1`. Write a duration like `200ms`, `30s` or `5m`, and a size like `64MB`, where `1KB` is 1,024 bytes.',
    '## Commands',
    'The exit code is 0 for success, 1 if a tool failed or a check found something, and 2 if the usage, config, mapping or definition is wrong.',
    ...commandSections(),
    '## Config',
    ...config.section('A service', ['services'], ['auth']),
    ...config.section("A service's auth", ['services', 'auth']),
    'Most texts here may be `{from: EXPRESSION}`, for [a credential of each caller](users.md#values-in-credentials).',
    ...config.section('A toolset', ['toolsets']),
    ...config.section('The server', ['server']),
    '## Mapping',
    ...mapping.section('A tool', ['tools'], ['steps']),
    ...mapping.section('A step', ['tools', 'steps']),
    ...mapping.section('Beside the tools', [], ['tools']),
    '## Test files',
    'Each entry of `tests` has these keys:',
    ...tests.section('', ['tests']),
    '## Rules of check',
    'Each finding names its place and a remedy. Errors make `check` exit with 1, and so do warnings under `--strict`.',
    ...ruleSections(),
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}
