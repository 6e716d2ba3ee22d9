import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import {
  type ASTNode,
  type DefinitionNode,
  GraphQLError,
  getLocation,
  isExecutableDefinitionNode,
  parse,
  Source,
} from 'graphql';
import { messageOf, SetupError } from '../../../model/errors.js';
import type { LoadContext } from '../../../model/service.js';
import { isUrl, type ServiceSettings } from '../../../model/service-settings.js';
import { displayLocation, readDefinition } from '../../read-definition.js';
import { GRAPHQL_FILE, isEndpoint, isIntrospection } from '../declaration.js';

/** What the entries of `spec` hold. */
export interface GraphQlSources {
  /** Types, operations and fragments. */
  definitions: DefinitionNode[];
  /** The texts that they were read from. */
  documents: Source[];
  introspections: { place: string; json: unknown }[];
  /** Local files, and their folders, so that a new file is noticed. */
  files: string[];
}

/** `FILE:LINE` of something that was read from a file. */
export function placeOf({ loc }: ASTNode): string | undefined {
  return loc && `${loc.source.name}:${getLocation(loc.source, loc.start).line}`;
}

/** A fault that the library found, at its line if it knows one. */
export function faultIn(error: unknown, place: string, remedy: string): SetupError {
  const line = error instanceof GraphQLError ? error.locations?.[0]?.line : undefined;
  const file = error instanceof GraphQLError ? error.source?.name : undefined;
  const reason = error instanceof RangeError ? 'it nests too deeply' : messageOf(error);
  return new SetupError(reason, { place: file && line ? `${file}:${line}` : place, remedy });
}

const isFolder = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;

/** The files below a folder that may be part of a definition. `folders` gains each folder that was looked into. */
function filesIn(folder: string, folders: string[]): string[] {
  folders.push(folder);
  return readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith('.') && name !== 'node_modules')
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) return filesIn(path, folders);
      return GRAPHQL_FILE.test(path) || /\.json$/i.test(path) ? path : [];
    });
}

/** The parser refuses a file without a definition, such as one that is all commented out. */
const isBlank = (text: string): boolean => !/^[ \t,]*[^\s#,]/m.test(text);

/** Places make a large schema slower to read and to keep, so only a file with operations is read with them. */
function addDocument(sources: GraphQlSources, source: Source): void {
  const { definitions } = parse(source, { noLocation: true });
  const wanted = definitions.some(isExecutableDefinitionNode) ? parse(source).definitions : definitions;
  sources.definitions = sources.definitions.concat(wanted);
  sources.documents.push(source);
}

function addSource(sources: GraphQlSources, text: string, place: string): void {
  if (text.includes('\0'))
    throw new SetupError('this file is not UTF-8 text', { place, remedy: 'Save it as UTF-8, not as UTF-16.' });
  const isJson = /^\s*\{\s*"/.test(text);
  try {
    if (isJson) sources.introspections.push({ place, json: JSON.parse(text) });
    else if (!isBlank(text)) addDocument(sources, new Source(text, place));
  } catch (error) {
    throw faultIn(
      error,
      place,
      `Correct the ${isJson ? 'JSON' : 'file, which must be GraphQL or introspection JSON'}.`,
    );
  }
}

export async function readSources(settings: ServiceSettings, context: LoadContext): Promise<GraphQlSources> {
  const sources: GraphQlSources = { definitions: [], documents: [], introspections: [], files: [] };
  const folders: string[] = [];
  const { specs, limits } = settings;
  const locations = specs
    .filter((spec) => !isEndpoint(spec))
    .flatMap((spec) => (!isUrl(spec) && isFolder(spec) ? filesIn(spec, folders) : spec));
  let room = limits.definitionBytes;
  for (const location of new Set(locations)) {
    const { bytes } = await readDefinition(location, settings, context, room);
    const text = new TextDecoder().decode(bytes);
    // A folder may hold JSON of other kinds, such as a tool's settings.
    const isStray = !specs.includes(location) && !GRAPHQL_FILE.test(location);
    if (isStray && !isIntrospection(text.slice(0, 4096).trimStart())) continue;
    room -= bytes.length;
    addSource(sources, text, displayLocation(location));
    if (!isUrl(location)) sources.files.push(location);
  }
  sources.files.push(...folders);
  return sources;
}
