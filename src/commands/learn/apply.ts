import { readFile } from 'node:fs/promises';
import { parse, parseDocument } from 'yaml';
import type { Project } from '../../app/project.js';
import { escapeVariables } from '../../mapping/placeholders.js';
import { parseMapping } from '../../mapping/read-mapping.js';
import { YamlFile } from '../../mapping/yaml-file.js';
import { messageOf, SetupError } from '../../model/errors.js';
import { maskSecrets } from '../../privacy/redact.js';
import { Secrets } from '../../privacy/secrets.js';
import { buildTools, type ServiceTools, toolsOf } from '../../tools/build-tools.js';
import { type Hunk, hunkBetween } from '../hunk.js';
import { commentedOut, mergeYaml, type YamlEntry } from '../merge-yaml.js';
import { writeFiles } from '../write-files.js';
import type { FileEdit, Proposal } from './proposal.js';

/** The files as they would be with some proposals. */
export interface LearnedDraft {
  /** The new text of each file that changes, by its path. */
  files: Record<string, string>;
  /** What each proposal changes, in a file that has those before it. Without a `path`, there is no file for it. */
  changes: { proposal: Proposal; hunks: (Hunk & { path: string | undefined })[] }[];
}

async function textOf({ path, start }: FileEdit): Promise<string> {
  if (path === undefined) return 'version: 1\n';
  const text = await readFile(path, 'utf8').catch((error: unknown) => {
    if (start !== undefined) return start;
    throw new SetupError(`cannot be read (${messageOf(error).replace(/,.*/, '')})`, {
      place: path,
      remedy: 'Run learn again.',
    });
  });
  // As the loader reads it: without the unseen characters that pasting leaves, or refused with its line.
  return YamlFile.fromText(path, text, { variables: {}, needsSecrets: false }).text;
}

function edited(text: string, { path = '', entries }: FileEdit, isComment: boolean): string {
  const document = parseDocument(text, { uniqueKeys: false });
  // The file may have been edited since it was loaded.
  const fresh = entries
    .filter(({ keys, isItem }) => isItem || document.getIn(keys) == null)
    .map((entry): YamlEntry => ({ ...entry, value: maskSecrets(entry.value, escapeVariables) }));
  const isJson = path.endsWith('.json');
  if (fresh.length === 0 || (isComment && isJson)) return text;
  if (isComment) return commentedOut(text, fresh);
  const merged = mergeYaml(text, fresh, { maxInlineList: 90 });
  return isJson ? `${JSON.stringify(parse(merged), null, 2)}\n` : merged;
}

/** Reads the files, and changes none. Proposals that `require` others must come with them, in the order of `learn`. */
export async function draftProposals(proposals: readonly Proposal[]): Promise<LearnedDraft> {
  const texts = new Map<string | undefined, string>();
  // Services that share a mapping may each propose the same for it.
  const made = new Set<string>();
  const draft: LearnedDraft = { files: {}, changes: [] };
  for (const proposal of proposals) {
    const hunks: LearnedDraft['changes'][number]['hunks'] = [];
    for (const edit of proposal.edits) {
      const { path } = edit;
      const same = JSON.stringify([path, edit.entries]);
      if (path !== undefined && made.has(same)) continue;
      made.add(same);
      const isNew = edit.start !== undefined && !texts.has(path);
      const before = texts.get(path) ?? (await textOf(edit));
      const after = edited(before, edit, proposal.isComment ?? false);
      if (after === before) continue;
      hunks.push({ path, ...hunkBetween(isNew ? '' : before, after) });
      // Entries without a file are each shown on their own.
      if (path !== undefined) texts.set(path, after);
      if (path !== undefined) draft.files[path] = after;
    }
    draft.changes.push({ proposal, hunks });
  }
  return draft;
}

const namesOf = (offer: ServiceTools): string =>
  toolsOf(offer)
    .map(({ name }) => name)
    .sort()
    .join();

/** Throws unless each changed mapping loads for every service that has it, and offers the tools that it did. */
async function checkMappings(
  project: Project,
  { files, changes }: LearnedDraft,
  env: NodeJS.ProcessEnv,
): Promise<void> {
  for (const offer of (await project.endpoint().state()).offers) {
    const { service, settings } = offer.source;
    const own = changes.filter(({ proposal }) => proposal.service === settings.name && proposal.kind !== 'replies');
    const created = own.flatMap(({ proposal }) => proposal.edits).find(({ start }) => start !== undefined)?.path;
    const path = project.config.services.find((each) => each.settings.name === settings.name)?.mappingFile ?? created;
    const text = path && files[path];
    if (!path || !text) continue;
    const mapping = parseMapping(path, text, { variables: env, needsSecrets: false }, new Secrets());
    if (namesOf(buildTools(service, { ...offer.source, mapping })) !== namesOf(offer))
      throw new SetupError(`the tools of ${settings.name} would have other names`, { place: path });
  }
}

/** Writes all of a draft's files, or none. */
export async function writeDraft(project: Project, draft: LearnedDraft, env = process.env): Promise<void> {
  await checkMappings(project, draft, env).catch((error: unknown) => {
    if (!(error instanceof SetupError)) throw error;
    throw new SetupError(`nothing was written, since with the proposals ${error.reason}`, {
      place: error.place,
      remedy: 'Copy those that you want by hand, or learn fewer tools at a time.',
    });
  });
  // The config goes last, so that it never names a file that is still to come.
  const files = Object.entries(draft.files).sort(
    ([a], [b]) => Number(a === project.config.file) - Number(b === project.config.file),
  );
  await writeFiles(Object.fromEntries(files), { force: true });
}
