import { effectOf, wordsOf } from '../../model/verbs.js';
import type { ConvertedTool } from '../../tools/converted-tool.js';
import { stemOf } from '../../tools/search/words.js';
import { groupBy } from '../survey.js';

/** The reads and writes that a resource usually has, in the order in which a person looks for them. */
const USUAL = [
  /^(?:list|search|query|find)$/,
  /^(?:get|read|describe|retrieve|show)$/,
  /^(?:create|add|insert|post|write|save)$/,
  /^(?:update|edit|patch|put|modify|set)$/,
  /^(?:delete|remove)$/,
];
const UNUSUAL = USUAL.length;
const COMMON_SEGMENT = /^(?:api|apis|rest|v?\d[\w.]*|id|name)$/;

const isVariable = (part: string): boolean => /^\{.*\}$/.test(part);

/** What a tool acts on, from the outside in: the fixed parts of its route, or else the nouns of its name. */
function resourceOf({ operation: { route, nameWords } }: ConvertedTool): string[] {
  const isAddress = route && !/[#?]/.test(route.path);
  const parts = isAddress ? route.path.split('/').map((part) => part.trim()) : wordsOf(nameWords);
  const isVerb = (word: string): boolean => USUAL.some((verb) => verb.test(word)) || (!isAddress && !!effectOf(word));
  const nouns = parts.filter((part) => part && !COMMON_SEGMENT.test(part) && !isVerb(part));
  // A list and its records are one resource.
  return nouns
    .slice(0, nouns.findLastIndex((part) => !isVariable(part)) + 1)
    .map((part) => (isVariable(part) ? '{}' : stemOf(part)));
}

/** The nouns by which a tool's arguments refer to other resources, as in `policies` and `mount_accessor`. */
function nounsTakenBy(tool: ConvertedTool, own: readonly string[]): string[] {
  const nouns = tool.flattened.scope.bindings.flatMap(({ name }) => wordsOf(name).map(stemOf));
  return [...new Set(nouns)].filter((noun) => !own.includes(noun));
}

/** Its place in `USUAL`. */
function kindOf({ operation: { id, route, nameWords } }: ConvertedTool): number {
  const verbIn = (words: readonly string[]): number => USUAL.findIndex((verb) => words.some((word) => verb.test(word)));
  const byRoute = route?.action === 'get' && !/\}\/?$/.test(id) ? 'list' : route?.action;
  const kind = verbIn(byRoute ? [byRoute] : wordsOf(nameWords));
  return kind === -1 ? UNUSUAL : kind;
}

/** Old operations, and twins that their definition could tell apart only by a number. */
const isSecondary = ({ name, operation }: ConvertedTool): boolean =>
  operation.deprecated === true || /[a-z]{3}_?\d$|_[\da-f]{6}$/.test(name);

/** The tools with the main reads and writes of the main resources first. */
export function mainToolsFirst(tools: readonly ConvertedTool[]): ConvertedTool[] {
  const described = tools.map((tool) => ({ tool, resource: resourceOf(tool), kind: kindOf(tool) }));
  const beneath = groupBy(
    described.flatMap(({ resource }) => resource.map((_part, at) => resource.slice(0, at + 1).join('/'))),
    (prefix) => prefix,
  );
  const references = groupBy(
    described.flatMap(({ tool, resource }) => nounsTakenBy(tool, resource)),
    (noun) => noun,
  );
  // A main resource has the usual operations, a description, a short address, much that hangs from it,
  // and other tools that refer to it.
  const resources = [...groupBy(described, ({ resource }) => resource.join('/'))].map(([key, members]) => {
    const kinds = new Set(
      members.filter(({ tool, kind }) => kind !== UNUSUAL && !isSecondary(tool)).map(({ kind }) => kind),
    );
    const [{ resource, tool }] = members;
    const isDescribed = members.some(({ tool: { operation } }) => operation.summary || operation.description);
    // Its own name, or that of its family, as `policies` in `policies/acl`.
    const referring = resource
      .slice(resource.lastIndexOf('{}') + 1)
      .slice(-2)
      .map((noun) => references.get(noun)?.length ?? 0);
    // Many services create and update by one operation, so four kinds are a full set.
    const weight =
      2 * Math.min(kinds.size, 4) +
      2 * Number(isDescribed) +
      Math.log2(beneath.get(key)?.length ?? 1) +
      Math.log2(1 + Math.max(0, ...referring)) -
      1.5 * resource.length;
    return { members, weight, tag: tool.tags[0] ?? resource[0] ?? '' };
  });
  resources.sort((a, b) => b.weight - a.weight);
  // Each further resource of a tag counts for less, so that one large tag does not fill the file.
  const scored = [...groupBy(resources, ({ tag }) => tag).values()].flatMap((ofTag) =>
    ofTag.flatMap(({ members, weight }, turn) =>
      members.map(({ tool, kind }) => {
        const isTwin = members.find((other) => other.kind === kind && !isSecondary(other.tool))?.tool !== tool;
        const penalty = isSecondary(tool) ? 1000 : kind === UNUSUAL || isTwin ? 5 : kind / 10;
        return { tool, score: weight - Math.min(turn, 4) - penalty };
      }),
    ),
  );
  return scored.sort((a, b) => b.score - a.score).map(({ tool }) => tool);
}
