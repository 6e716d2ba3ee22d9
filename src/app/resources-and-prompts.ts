import type { CallOutcome } from '../calls/call-request.js';
import { fillTemplate, matchUri, placeholdersOf } from '../mapping/placeholders.js';
import type { PromptRule } from '../mapping/rules.js';
import { Rpc2McpError, UnknownNameError } from '../model/errors.js';
import { getOwn, isObject, type JsonObject, tryParseExact } from '../model/json.js';
import { suggest } from '../model/suggest.js';
import type { Content, ResourceContent } from '../results/output.js';
import type { ServiceTools } from '../tools/build-tools.js';
import type { Tool } from '../tools/tool.js';
import type { EndpointState } from './endpoint-state.js';

// The resources and prompts that mappings declare, as far as an endpoint's tools reach.

export interface ResourceListing {
  /** A URI, or a template when `isTemplate` is set. */
  uri: string;
  isTemplate: boolean;
  name: string;
  description: string;
}

export interface PromptListing {
  name: string;
  description?: string;
  arguments: { name: string; description?: string; required: boolean }[];
}

function resourcesOf({ offers, catalog }: EndpointState): ServiceTools['resources'] {
  return offers.flatMap((offer) => offer.resources.filter(({ target }) => catalog.get(target.name) === target));
}

export function listResources(state: EndpointState): ResourceListing[] {
  return resourcesOf(state).map(({ uri, target, description }) => ({
    uri,
    isTemplate: placeholdersOf(uri).length > 0,
    name: target.name,
    description: description ?? target.publish('portable').description,
  }));
}

/** The values that a variable of a resource template can take. Empty where they are not fixed. */
export function resourceChoices(state: EndpointState, template: string, variable: string): string[] {
  const resource = resourcesOf(state).find(({ uri }) => uri === template);
  if (!resource)
    throw new UnknownNameError(`There is no resource template ${template.slice(0, 200)}`, {
      remedy: 'List the templates.',
    });
  if (!placeholdersOf(template).includes(variable)) return [];
  const { properties } = resource.target.publish('portable').inputSchema;
  const schema = isObject(properties) ? getOwn(properties, variable) : undefined;
  if (!isObject(schema)) return [];
  if (schema.type === 'boolean') return ['true', 'false'];
  return Array.isArray(schema.enum) ? schema.enum.filter((value) => value !== null).map(String) : [];
}

function asResource(block: Content, uri: string, mimeType: string | undefined): ResourceContent {
  if (block.type === 'resource') return { ...block.resource, uri, ...(mimeType && { mimeType }) };
  if (block.type === 'resource_link') return { uri, mimeType: 'text/uri-list', text: block.uri };
  if (block.type !== 'text') return { uri, mimeType: mimeType ?? block.mimeType, blob: block.data };
  return {
    uri,
    mimeType: mimeType ?? (tryParseExact(block.text) === undefined ? 'text/plain' : 'application/json'),
    text: block.text,
  };
}

export async function readResource(
  state: EndpointState,
  uri: string,
  run: (tool: Tool, args: JsonObject) => Promise<CallOutcome> | CallOutcome,
): Promise<ResourceContent[]> {
  const fixedFirst = resourcesOf(state).toSorted((a, b) => placeholdersOf(a.uri).length - placeholdersOf(b.uri).length);
  for (const resource of fixedFirst) {
    const args = matchUri(resource.uri, uri);
    if (!args) continue;
    const { result, notFound } = await run(resource.target, args);
    const { content, isError } = result;
    if (isError)
      throw new (notFound ? UnknownNameError : Rpc2McpError)(
        content.map((block) => (block.type === 'text' ? block.text : '')).join('\n'),
      );
    return content.map((block, index) => asResource(block, uri, index === 0 ? resource.mimeType : undefined));
  }
  throw new UnknownNameError(`There is no resource ${uri.slice(0, 200)}`, {
    remedy: 'List the resources and their templates.',
  });
}

/** An endpoint offers a service's prompts if it offers any of its tools. */
function promptsOf({ offers, catalog }: EndpointState): PromptRule[] {
  const reached = offers.filter(({ tools }) => tools.length === 0 || tools.some(({ name }) => catalog.get(name)));
  return reached.flatMap(({ source }) => source.mapping.prompts);
}

export function listPrompts(state: EndpointState): PromptListing[] {
  return promptsOf(state).map(({ name, description, args }) => ({
    name,
    ...(description && { description }),
    arguments: args.map(({ choices: _, ...listed }) => listed),
  }));
}

function findPrompt(state: EndpointState, name: string): PromptRule {
  const prompts = promptsOf(state);
  const prompt = prompts.find((each) => each.name === name);
  if (!prompt)
    throw new UnknownNameError(`There is no prompt ${name.slice(0, 100)}`, {
      remedy: suggest(
        name,
        prompts.map((each) => each.name),
      ),
    });
  return prompt;
}

export function promptChoices(state: EndpointState, name: string, argument: string): readonly string[] {
  return findPrompt(state, name).args.find((each) => each.name === argument)?.choices ?? [];
}

export function fillPrompt(
  state: EndpointState,
  name: string,
  given: Readonly<Record<string, string>>,
): { description?: string; text: string } {
  const prompt = findPrompt(state, name);
  const missing = prompt.args.find((argument) => argument.required && getOwn(given, argument.name) === undefined);
  if (missing) throw new Rpc2McpError(`The prompt ${name} needs the argument ${missing.name}.`);
  for (const { name: key, choices } of prompt.args) {
    const value = getOwn(given, key);
    if (value && choices && !choices.includes(value))
      throw new Rpc2McpError(`The argument ${key} of the prompt ${name} must be one of: ${choices.join(', ')}.`);
  }
  return {
    ...(prompt.description && { description: prompt.description }),
    text: fillTemplate(prompt.text, (key) => getOwn(given, key) ?? ''),
  };
}
