import type { Project } from '../../app/project.js';
import { UNVERIFIED_TLS } from '../../config/config.js';
import { defaultsFor } from '../../mapping/merge-defaults.js';
import { YamlFile } from '../../mapping/yaml-file.js';
import { type FieldPath, pathToString } from '../../model/field-path.js';
import { unquoted } from '../../model/near-miss.js';
import type { Operation } from '../../model/operation.js';
import { nearest } from '../../model/suggest.js';
import { allBindings } from '../../schema/binding.js';
import { callsOf, isServiceTool, type ServiceTools, toolsOf } from '../../tools/build-tools.js';
import { joinTools, MAX_HOST_TOOLS, MAX_LISTED_TOKENS, MAX_LISTED_TOOLS } from '../../tools/catalog.js';
import { missedExclusions } from '../../tools/check-toolsets.js';
import type { ConvertedTool } from '../../tools/converted-tool.js';
import { RenamedTools } from '../../tools/renamed-tools.js';
import { confirmationOf, estimateTokens, type Tool } from '../../tools/tool.js';
import { entryMeans } from '../../tools/toolset.js';
import { groupBy } from '../survey.js';
import { counted, someOf } from '../wording.js';
import { definitionPlace, type Finding, finding } from './finding.js';

export function warningFinding(warning: string, fallback: string): Finding {
  const [, place = fallback, reason = warning] = /^(.+?:\d+|\S+): (.*)$/s.exec(warning) ?? [];
  if (reason === UNVERIFIED_TLS)
    return finding(
      'unverified-tls',
      place,
      'tls.verify is false, so any certificate is accepted',
      'Trust the certificate with `tls.ca`, and name its host with `tls.serverName`.',
    );
  return finding('load-warning', place, reason, 'Correct the file, or accept what is lost.');
}

/** What a service's adapter finds about the `working` tools. */
export async function adapterFindings({ source }: ServiceTools, working: readonly Tool[]): Promise<Finding[]> {
  const { service, settings, computedHeaders, login } = source;
  const own = working.flatMap(callsOf).filter((call) => call.source === source);
  const byOperation = groupBy(own, ({ operation }) => operation.id);
  const keyOf = (path: FieldPath): string => pathToString(path).toLowerCase();
  const ofService = [
    ...Object.keys(settings.headers).map((name) => ['header', name]),
    ...[...computedHeaders, ...(login?.set ?? [])].map(({ path }) => path),
  ];
  const filledBy = ({ recipe, flattened }: ConvertedTool): FieldPath[] => [
    ...ofService,
    ...recipe.plan.fixed.map(({ path }) => path),
    ...[...allBindings(flattened.scope)].flatMap(([, { paths }]) => paths),
  ];
  const supplies = ({ id }: Operation, path: FieldPath): boolean =>
    (byOperation.get(id) ?? []).every((tool) => filledBy(tool).map(keyOf).includes(keyOf(path)));
  const operations = [...byOperation.values()].map(([{ operation }]) => operation);
  const found = (await service.advice?.findings?.({ operations, supplies })) ?? [];
  return found.map(({ rule: { id, level, about }, place = definitionPlace(settings), operation, reason, remedy }) => {
    const tool = operation && byOperation.get(operation.id)?.[0].name;
    return { rule: id, about, level, place, ...(tool && { tool }), reason, remedy };
  });
}

export function skippedDefaults(tools: readonly Tool[]): Finding[] {
  const skips = tools.flatMap(callsOf).flatMap((tool) => {
    const { paginate, wait, contentType } = defaultsFor(tool.source.mapping, tool.operation);
    const unfit = [
      ...(paginate && tool.rules.paginate === undefined ? [{ place: paginate.place, subject: 'paginate' }] : []),
      ...(wait && tool.rules.wait === undefined ? [{ place: wait.place, subject: 'wait' }] : []),
      ...(contentType && !tool.recipe.contentType ? [{ place: contentType.place, subject: 'contentType' }] : []),
      ...tool.recipe.plan.skipped.map(({ place = '', path }) => ({ place, subject: path })),
    ];
    return unfit.map((skip) => ({ ...skip, name: tool.name }));
  });
  return [...groupBy(skips, ({ place, subject }) => `${place} ${subject}`).values()].map((same) => {
    const [{ place, subject }] = same;
    const names = [...new Set(same.map(({ name }) => name))];
    return finding(
      'skipped-default',
      place,
      `the default for ${subject} skips ${counted(names.length, 'tool')}: ${names.join(', ')}`,
      'If one of them needs it, give that tool an entry of its own.',
    );
  });
}

async function listingFindings(
  project: Project,
  toolset: string | undefined,
  place: string,
  maxTokens: number,
): Promise<Finding[]> {
  const state = await project.endpoint(toolset).state();
  const { catalog, discovery, host } = state;
  const subject = toolset === undefined ? 'the server' : `the toolset ${toolset}`;
  const listing = state.listing(catalog.modeFor(discovery));
  const tokens = listing.reduce((sum, tool) => sum + estimateTokens(tool), 0);
  const remedy = 'Narrow it with `include`, split it into toolsets, or use `discovery: search`.';
  const findings: Finding[] = [];
  if (discovery === 'auto' && catalog.modeFor(discovery) === 'search')
    findings.push(
      finding(
        'search-mode',
        place,
        `${subject} offers its ${counted(catalog.tools.length, 'tool')} through search`,
        `To list them, keep to ${MAX_LISTED_TOOLS} tools and ${counted(MAX_LISTED_TOKENS, 'token')}.`,
      ),
    );
  const asking =
    discovery === 'code' ? catalog.tools.filter((tool) => confirmationOf(tool, host.confirmDestructive) !== false) : [];
  if (asking.length > 0)
    findings.push(
      finding(
        'confirmation-in-code',
        place,
        `${subject} offers its tools through code, which cannot call those that ask a person: ${someOf(asking.map(({ name }) => name))}`,
        'Exclude them, and offer them in a toolset with `discovery: list`.',
      ),
    );
  if (listing.length > MAX_HOST_TOOLS)
    findings.push(
      finding(
        'too-many-tools',
        place,
        `${subject} lists ${counted(listing.length, 'tool')}, and some hosts take ${MAX_HOST_TOOLS}`,
        remedy,
      ),
    );
  if (tokens > maxTokens)
    findings.push(
      finding(
        'toolset-tokens',
        place,
        `${subject} lists about ${counted(tokens, 'token')}, and the budget is ${maxTokens.toLocaleString('en')}`,
        remedy,
      ),
    );
  return findings;
}

/** The budgets and globs of one toolset, or of all that the project serves. */
export async function toolsetFindings(
  project: Project,
  only: string | undefined,
  maxTokens: number,
): Promise<Finding[]> {
  const { file, toolsets, services } = project.config;
  const home = file ?? definitionPlace(services[0]?.settings ?? { name: 'service', specs: [] });
  if (file === undefined || toolsets.size === 0) return listingFindings(project, undefined, home, maxTokens);
  const yaml = await YamlFile.read(file, { variables: {}, needsSecrets: false });
  const { offers, catalog } = await project.endpoint().state();
  const tools = joinTools(
    offers.flatMap(toolsOf),
    catalog.tools.filter((tool) => !isServiceTool(tool)),
  );
  const renamed = new RenamedTools(tools);
  const findings: Finding[] = [];
  for (const [name, toolset] of toolsets) {
    if (only !== undefined && name !== only) continue;
    for (const key of ['include', 'exclude'] as const)
      for (const [index, glob] of (toolset[key] ?? []).entries()) {
        if (unquoted(glob).isMeant || tools.some((tool) => entryMeans(key, glob, tool, renamed))) continue;
        // The load has reported a near miss.
        if (key === 'exclude' && missedExclusions([{ ...toolset, exclude: [glob] }], tools).length > 0) continue;
        const names = tools.map((tool) => tool.name);
        const match = nearest(glob.replaceAll('*', ''), names);
        const remedy = match
          ? `Did you mean ${match}?`
          : `Remove it, or match names such as ${someOf(names.slice(0, 3))}.`;
        findings.push(
          finding('unmatched-glob', yaml.placeOf(['toolsets', name, key, index]), `${glob} matches no tool`, remedy),
        );
      }
    findings.push(...(await listingFindings(project, name, yaml.placeOf(['toolsets', name]), maxTokens)));
  }
  return findings;
}

/** Claude Code cuts them here. */
const MAX_INSTRUCTION_BYTES = 2048;

/** Of the server, and of one toolset or all. */
export async function instructionFindings(project: Project, only: string | undefined): Promise<Finding[]> {
  const { file, server, toolsets } = project.config;
  const sections = [
    { keys: ['server'], text: server.instructions },
    ...[...toolsets]
      .filter(([name]) => only === undefined || name === only)
      .map(([name, { instructions }]) => ({ keys: ['toolsets', name], text: instructions })),
  ];
  const long = sections
    .map(({ keys, text = '' }) => ({ keys, bytes: Buffer.byteLength(text) }))
    .filter(({ bytes }) => bytes > MAX_INSTRUCTION_BYTES);
  if (file === undefined || long.length === 0) return [];
  const yaml = await YamlFile.read(file, { variables: {}, needsSecrets: false });
  return long.map(({ keys, bytes }) =>
    finding(
      'long-instructions',
      yaml.placeOf([...keys, 'instructions']),
      `the instructions take ${counted(bytes, 'byte')}, and some hosts cut them at 2 KB`,
      "Shorten them. What concerns one tool belongs in that tool's description.",
    ),
  );
}
