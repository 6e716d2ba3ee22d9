import { readFile } from 'node:fs/promises';
import { parse } from 'yaml';
import type { Project } from '../../app/project.js';
import { RULES } from '../../commands/check/finding.js';
import { hunkBetween } from '../../commands/hunk.js';
import { draftProposals, writeDraft } from '../../commands/learn/apply.js';
import type { FileEdit } from '../../commands/learn/proposal.js';
import { ServiceFiles } from '../../commands/learn/service-files.js';
import { mergeYaml } from '../../commands/merge-yaml.js';
import { FIX_STYLE, inToolEntry, type MappingFix, mappingFix } from '../../commands/report/mapping-fix.js';
import { writeFiles } from '../../commands/write-files.js';
import { escapeVariables } from '../../mapping/placeholders.js';
import { parseMapping } from '../../mapping/read-mapping.js';
import { YamlFile } from '../../mapping/yaml-file.js';
import { SetupError } from '../../model/errors.js';
import { Secrets } from '../../privacy/secrets.js';
import { buildTools, isServiceTool, type ServiceTool } from '../../tools/build-tools.js';
import type { Bench } from './bench.js';
import type { Lessons } from './lessons.js';
import type { Edit, ShownDraft } from './messages.js';
import { Tickets } from './tickets.js';

/** An edit that a person has been shown. */
interface Draft extends Omit<ShownDraft, 'ticket'> {
  /** Each file that it touches, as it was then. A new one has no text. */
  before: ReadonlyMap<string, string | undefined>;
  write(project: Project): Promise<void>;
}

const textOf = (path: string): Promise<string | undefined> => readFile(path, 'utf8').catch(() => undefined);

/** As the loader reads it, without the unseen characters that pasting leaves. */
const cleaned = (path: string, text: string): string =>
  YamlFile.fromText(path, text, { variables: {}, needsSecrets: false }).text;

async function textsOf(edits: readonly FileEdit[]): Promise<Draft['before']> {
  const texts = new Map<string, string | undefined>();
  for (const { path } of edits) {
    if (path === undefined)
      throw new SetupError('There is no config or mapping file for this.', {
        remedy: 'Write them with `rpc2mcp init`, or start with --mapping FILE.',
      });
    texts.set(path, await textOf(path));
  }
  return texts;
}

function changedMeanwhile(place: string): SetupError {
  return new SetupError('has changed meanwhile, so nothing was written', { place, remedy: 'Ask for the diff again.' });
}

function fixFor(tool: ServiceTool, edit: Exclude<Edit, { kind: 'proposal' }>): MappingFix {
  if (edit.kind === 'view')
    return { entries: inToolEntry(tool, [{ keys: ['result', 'view'], value: escapeVariables(edit.view) }]) };
  const { rule, argument, words } = edit;
  const fix = Object.hasOwn(RULES, rule) ? mappingFix(tool, { rule, argument }) : undefined;
  if (!fix || fix.isByHand) throw new SetupError(`${tool.name} has no fix for ${rule} that can be merged.`);
  const entries = fix.entries.flatMap((entry) => {
    if (entry.isPresent) return [];
    if (entry.blank === undefined) return entry;
    const text = words[entry.blank]?.trim();
    if (!text) throw new SetupError(`${entry.blank} is empty.`, { remedy: 'Write it first.' });
    return { ...entry, value: escapeVariables(text) };
  });
  return { ...fix, entries };
}

async function draftOfFix(project: Project, tool: ServiceTool, { entries, note }: MappingFix): Promise<Draft> {
  const service = project.config.services.find(({ settings }) => settings.name === tool.serviceName);
  if (!service) throw new SetupError(`${tool.name} has no mapping.`);
  const edits = new ServiceFiles(project.config, service).inMapping(entries);
  const before = await textsOf(edits);
  const files: Record<string, string> = {};
  for (const { path = '', start, entries: own } of edits) {
    const text = cleaned(path, before.get(path) ?? start ?? '');
    // The entries were worked out for the mapping as it was loaded.
    if (path === service.mappingFile && text.replace(/^\ufeff/, '') !== service.mapping.text)
      throw changedMeanwhile(path);
    const merged = mergeYaml(text, own, FIX_STYLE);
    files[path] = path.endsWith('.json') ? `${JSON.stringify(parse(merged), null, 2)}\n` : merged;
  }
  // An edit must not leave a mapping that does not load.
  const path = edits[0]?.path ?? '';
  const mapping = parseMapping(path, files[path] ?? '', { variables: process.env, needsSecrets: true }, new Secrets());
  buildTools(tool.source.service, { ...tool.source, mapping });
  const hunks = Object.entries(files).map(([each, now]) => ({
    path: each,
    ...hunkBetween(before.get(each) ?? '', now),
  }));
  return { before, hunks, note, write: () => writeFiles(files, { force: true }) };
}

/** Changes to the user's files. Each is shown as a diff first, and written only with that diff's ticket. */
export class Edits {
  readonly #tickets = new Tickets<Draft>();
  /** One write at a time, so that a second sees what the first has changed. */
  #writing: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly bench: Bench,
    private readonly lessons: Lessons,
    private readonly toolset: string | undefined,
  ) {}

  async draft(edit: Edit): Promise<ShownDraft> {
    const draft = await this.bench.use(async (project) => {
      if (edit.kind === 'proposal') return this.#draftOfProposal(edit);
      const tool = await project.endpoint(this.toolset).find(edit.tool);
      if (!isServiceTool(tool)) throw new SetupError(`${tool.name} has no mapping.`);
      return draftOfFix(project, tool, fixFor(tool, edit));
    });
    const { shown } = this.bench;
    const hunks = draft.hunks
      .filter(({ removed, added }) => removed.length + added.length > 0)
      .map(({ path, line, removed, added }) => ({
        path: shown.paths(path),
        line,
        removed: removed.map(shown.prose),
        added: added.map(shown.prose),
      }));
    return { hunks, note: draft.note, ticket: this.#tickets.issue(draft) };
  }

  async apply(ticket: string): Promise<void> {
    const draft = this.#tickets.redeem(ticket);
    if (!draft) throw new SetupError('This diff is used or unknown.', { remedy: 'Ask for it again.' });
    const write = async (project: Project): Promise<void> => {
      for (const [path, text] of draft.before) if ((await textOf(path)) !== text) throw changedMeanwhile(path);
      await draft.write(project);
    };
    const writing = this.#writing.then(() => this.bench.use(write));
    this.#writing = writing.catch(() => {});
    await writing;
  }

  async #draftOfProposal({ tool, id }: Extract<Edit, { kind: 'proposal' }>): Promise<Draft> {
    const proposals = this.lessons.proposalsFor(tool, id);
    const before = await textsOf(proposals.flatMap(({ edits }) => edits));
    const learned = await draftProposals(proposals);
    const others = proposals.slice(0, -1).map(({ kind }) => kind);
    return {
      before,
      hunks: learned.changes.flatMap(({ hunks }) => hunks.map((hunk) => ({ ...hunk, path: hunk.path ?? '' }))),
      note: others.length > 0 ? `It needs the proposal for ${others.join(' and ')}, which is included.` : undefined,
      write: async (project) => {
        await writeDraft(project, learned);
        this.lessons.close(tool, proposals);
      },
    };
  }
}
