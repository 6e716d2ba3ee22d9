import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { adapterOf } from '../../adapters/index.js';
import { mapOptions } from '../../model/adapter.js';
import { isUrl } from '../../model/service-settings.js';
import type { ToolSource } from '../../tools/tool-source.js';

export interface CopiedDefinition {
  /** Contents by path below `specs/`. */
  files: Map<string, Buffer>;
  /** Where a local file or folder of the definition ends up below `specs/`. */
  placeOf(path: string): string;
  /** Whether this file, or something in this folder, was copied. */
  holds(path: string): boolean;
  /** Whether some file lies outside the folder of the root file. */
  isScattered: boolean;
}

const isWithin = (folder: string, path: string): boolean => relative(folder, path).split(sep)[0] !== '..';

const isFile = (path: string): boolean => existsSync(path) && statSync(path).isFile();

/** A file, or every file below a folder. */
function filesAt(path: string): string[] {
  if (isFile(path)) return [resolve(path)];
  const names = existsSync(path) && statSync(path).isDirectory() ? readdirSync(path, { recursive: true }) : [];
  return names.map((name) => resolve(path, String(name))).filter(isFile);
}

function commonFolder([first = '.', ...others]: readonly string[]): string {
  let folder = first;
  while (folder !== dirname(folder) && !others.every((other) => isWithin(folder, other))) folder = dirname(folder);
  return folder;
}

/** Reads the local files of a definition, for a folder in which they lie as they did. */
export async function copyDefinition({ service, settings }: ToolSource, folder: string): Promise<CopiedDefinition> {
  const { roots = [], ignoresAllowRefs = false } = (await service.advice?.copy?.()) ?? {};
  const named: string[] = [];
  mapOptions(adapterOf(settings)?.keys ?? {}, settings.options, (text, type) => {
    if (type === 'paths' && !isUrl(text)) named.push(resolve(text));
    return text;
  });
  const specs = settings.specs.filter((spec) => !isUrl(spec)).map((spec) => resolve(spec));
  // A reference to a missing file breaks only the operations that use it.
  const files = [...new Set([...service.files.flatMap(filesAt), ...specs.flatMap(filesAt), ...named.filter(isFile)])];
  const holds = (path: string): boolean => files.some((file) => isWithin(resolve(path), file));
  const folders = [...named, ...specs].filter((path) => !isFile(path) && holds(path));
  const base = commonFolder([...files.map((file) => dirname(file)), ...folders, ...roots.map((root) => resolve(root))]);
  const placeOf = (path: string): string => join(folder, relative(base, resolve(path))).replaceAll(sep, '/');
  const isBesideSpec = (file: string): boolean => specs.every((spec) => isWithin(dirname(spec), file));
  return {
    files: new Map(files.map((file) => [placeOf(file), readFileSync(file)])),
    placeOf,
    holds,
    isScattered: !ignoresAllowRefs && !files.every((file) => named.includes(file) || isBesideSpec(file)),
  };
}
