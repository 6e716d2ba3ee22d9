import { realpath } from 'node:fs/promises';
import { basename, dirname, join, posix } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { SetupError } from '../model/errors.js';
import { isInside } from '../model/folder.js';
import { isUrl } from '../model/service-settings.js';

export const toUrl = (location: string): URL => (isUrl(location) ? new URL(location) : pathToFileURL(location));

/**
 * The URL of a reference in the document that was read from `base`. In some formats, references start from the
 * document's `$self`; one that stays on that host is read from the same relative place beside `base`.
 */
export function referencedUrl(reference: string, base: string, self: URL | null): URL | null {
  const named = self && URL.parse(reference, self.href);
  if (!self || !named || named.protocol !== self.protocol || named.host !== self.host) {
    return URL.parse(reference, base);
  }
  if (named.pathname === self.pathname) return new URL(base);
  return URL.parse(`./${posix.relative(posix.dirname(self.pathname), named.pathname)}${named.search}`, base);
}

/** The shortest name of `url` as seen from `root`. The root's own name is empty. */
export function relativeName(url: URL, root: URL): string {
  if (url.protocol !== root.protocol || url.host !== root.host) return url.href;
  if (url.pathname === root.pathname && (url.search === root.search || url.search === '')) return '';
  return posix.relative(posix.dirname(root.pathname), url.pathname) + url.search;
}

/** The path with its symbolic links resolved, as far as it exists. */
function realLocation(path: string): Promise<string> {
  const parent = dirname(path);
  return realpath(path).catch(async () => (parent === path ? path : join(await realLocation(parent), basename(path))));
}

/** The file or URL to read for `url`. Throws unless it is in the folder tree or origin of `spec`, or in `allowRefs`. */
export async function allowedLocation(url: URL, spec: string, allowRefs: readonly string[]): Promise<string> {
  const roots = [isUrl(spec) ? spec : dirname(spec), ...allowRefs];
  if (isUrl(url.href)) {
    if (roots.some((root) => isUrl(root) && URL.parse(root)?.origin === url.origin)) return url.href;
    throw new SetupError("it is outside the definition's own folder or origin", {
      remedy: `Add ${url.origin} to the service's allowRefs to permit it.`,
    });
  }
  if (url.protocol !== 'file:' || url.host !== '') {
    throw new SetupError('it names neither a local file nor an HTTP URL', { remedy: 'Use a relative path.' });
  }
  const file = fileURLToPath(url);
  const real = await realLocation(file);
  const folders = await Promise.all(roots.filter((root) => !isUrl(root)).map(realLocation));
  if (folders.some((folder) => isInside(folder, real))) return file;
  throw new SetupError("it is outside the definition's own folder or origin", {
    remedy: `Add ${dirname(real)} to the service's allowRefs to permit it.`,
  });
}
