import { isAbsolute, relative, sep } from 'node:path';

/** Whether a path is a folder or lies below it, by its spelling. Resolve symbolic links first. */
export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return !isAbsolute(way) && way.split(sep)[0] !== '..';
}
