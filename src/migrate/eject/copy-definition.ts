import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { isUrl } from '../../model/service-settings.js';
import type { ToolSource } from '../../tools/tool-source.js';

export interface CopiedDefinition {
  /** Contents by path below `specs/`. */
  files: Map<string, Buffer>;
  /** Where a local file or folder of the definition ends up below `specs/`. */
  placeOf(path: string): string;
  /** The folders that imports are found in. */
  imports: string[];
  /** Whether some file lies outside the folder of the root file. */
  isScattered: boolean;
}

const isWithin = (folder: string, path: string): boolean => relative(folder, path).split(sep)[0] !== '..';

function commonFolder([first = '.', ...others]: readonly string[]): string {
  let folder = first;
  while (folder !== dirname(folder) && !others.every((other) => isWithin(folder, other))) folder = dirname(folder);
  return folder;
}

/** The folders from which `.proto` imports lead to the definition's files. Their names must survive the copy. */
function importRoots(contents: ReadonlyMap<string, Buffer>): string[] {
  const protos = [...contents].filter(([file]) => file.endsWith('.proto'));
  const names = protos.flatMap(([, bytes]) => [...String(bytes).matchAll(/\bimport\s+(?:\w+\s+)?["']([^"'\n]+)/g)]);
  const endings = new Set(names.map(([, name = '']) => sep + join(name)));
  return protos.flatMap(([file]) =>
    [...endings].filter((ending) => file.endsWith(ending)).map((ending) => file.slice(0, -ending.length) || sep),
  );
}

/** Reads the local files of a definition, for a folder in which they lie as they did. */
export async function copyDefinition({ service, settings }: ToolSource, folder: string): Promise<CopiedDefinition> {
  const contents = new Map<string, Buffer>();
  // A reference to a missing file breaks only the operations that use it.
  for (const file of service.files.filter(existsSync)) contents.set(resolve(file), await readFile(file));
  const files = [...contents.keys()];
  const imports = settings.imports
    .map((path) => resolve(path))
    .filter((path) => files.some((file) => isWithin(path, file)));
  const base = commonFolder([...files.map((file) => dirname(file)), ...imports, ...importRoots(contents)]);
  const placeOf = (path: string): string => join(folder, relative(base, resolve(path))).replaceAll(sep, '/');
  const [root] = settings.specs.filter((spec) => !isUrl(spec));
  return {
    files: new Map([...contents].map(([file, bytes]) => [placeOf(file), bytes])),
    placeOf,
    imports: imports.map(placeOf),
    isScattered:
      root !== undefined && !root.endsWith('.proto') && !files.every((file) => isWithin(dirname(resolve(root)), file)),
  };
}
