import { posix } from 'node:path';
import { pathToFileURL } from 'node:url';
import { messageOf, SetupError, UnavailableError } from '../../../model/errors.js';
import { isObject } from '../../../model/json.js';
import type { LoadContext } from '../../../model/service.js';
import { isUrl, type ServiceSettings } from '../../../model/service-settings.js';
import { DefinitionSizeError, displayLocation, readDefinition } from '../../../wire/read-definition.js';
import { Locator } from './locate.js';
import { type ParsedDocument, parseDocument, tooDeep } from './parse.js';
import { allowedLocation } from './ref-scope.js';

/** Where a reference was written, and how it was spelled there. */
export interface RefSource {
  locator: Locator;
  written: string;
}

export interface Documents {
  root: unknown;
  locator: Locator;
  /** The root's URL after redirects, when it came from one. */
  url: URL | undefined;
  /** Other files by their name in a `$ref`. A fault waits here until something needs that file. */
  others: Map<string, { value: unknown } | SetupError>;
  sources: Map<string, RefSource>;
  files: string[];
}

type Holder = Record<string, unknown>;

/** The URL that a document was read from, and the one that it gives itself. */
interface Identity {
  base: string;
  self: URL | null;
}

/** The objects whose references need rewriting, or `undefined` when `value` nests deeper than `depth`. */
function findReferences(
  value: object,
  depth: number,
  isRoot: boolean,
  found = new Set<Holder>(),
): Set<Holder> | undefined {
  if (depth === 0) return undefined;
  if (isObject(value)) {
    for (const key in value) {
      const child = value[key];
      if (typeof child === 'object') {
        if (child !== null && !findReferences(child, depth - 1, isRoot, found)) return undefined;
      } else if (key === '$ref' && typeof child === 'string' && !(isRoot && child.startsWith('#'))) found.add(value);
      else if (key === 'propertyName' && isObject(value.mapping)) found.add(value);
    }
  } else if (Array.isArray(value)) {
    for (const child of value) {
      if (typeof child === 'object' && child !== null && !findReferences(child, depth - 1, isRoot, found))
        return undefined;
    }
  }
  return found;
}

const toUrl = (location: string): URL => (isUrl(location) ? new URL(location) : pathToFileURL(location));

/** OpenAPI 3.2: references start from a document's `$self`. What they name on its host lies as near the file itself. */
function locate(reference: string, { self, base }: Identity): URL | null {
  const named = self && URL.parse(reference, self.href);
  if (!self || !named || named.protocol !== self.protocol || named.host !== self.host) {
    return URL.parse(reference, base);
  }
  if (named.pathname === self.pathname) return new URL(base);
  return URL.parse(`./${posix.relative(posix.dirname(self.pathname), named.pathname)}${named.search}`, base);
}

/**
 * Reads a definition and the files that it refers to. Each `$ref` is rewritten to be relative to the root file,
 * so that its text alone identifies its target. What it points at is looked up only on use.
 */
export async function loadDocuments(spec: string, settings: ServiceSettings, context: LoadContext): Promise<Documents> {
  const { limits } = settings;
  let remainingBytes = limits.definitionBytes;
  const read = async (from: string): Promise<ParsedDocument & { location: string }> => {
    const { bytes, location } = await readDefinition(from, settings, context, remainingBytes);
    remainingBytes -= bytes.length;
    return { ...(await parseDocument(bytes, displayLocation(from), limits)), location };
  };

  const root = await read(spec);
  const rootUrl = toUrl(root.location);
  const documents: Documents = {
    root: root.value,
    locator: new Locator(spec),
    url: isUrl(spec) ? rootUrl : undefined,
    others: new Map(),
    sources: new Map(),
    files: isUrl(spec) ? [] : [spec],
  };
  const wanted = new Map<string, URL>();
  const basesBySelf = new Map<string, string>();

  function nameOf(url: URL): string {
    if (url.protocol !== rootUrl.protocol || url.host !== rootUrl.host) return url.href;
    if (url.pathname === rootUrl.pathname && (url.search === rootUrl.search || url.search === '')) return '';
    return posix.relative(posix.dirname(rootUrl.pathname), url.pathname) + url.search;
  }

  function link(value: unknown, location: string, locator: Locator): void {
    if (typeof value !== 'object' || value === null) return;
    const holders = findReferences(value, limits.definitionDepth, value === root.value);
    if (!holders) throw tooDeep(displayLocation(location), limits);
    const base = toUrl(location).href;
    const self = isObject(value) && typeof value.$self === 'string' ? URL.parse(value.$self, base) : null;
    if (self) basesBySelf.set(self.href, base);
    const rewrite = (written: string, isNeeded: boolean): string => {
      const [file = '', ...fragment] = written.split('#');
      const url = locate(basesBySelf.get(file) ?? file, { self: basesBySelf.has(file) ? null : self, base });
      if (!url) return written;
      const name = nameOf(url);
      const ref = [name, ...fragment].join('#');
      if (isNeeded && name !== '') wanted.set(name, url);
      if (isNeeded) documents.sources.set(ref, { locator, written });
      return ref;
    };
    for (const holder of holders) {
      if (typeof holder.$ref === 'string') holder.$ref = rewrite(holder.$ref, true);
      if (!isObject(holder.mapping)) continue;
      const variants = Object.entries(holder.mapping).map(([tag, to]) => {
        return [tag, typeof to === 'string' && /[/#]|\.(?:json|ya?ml)$/.test(to) ? rewrite(to, false) : to];
      });
      holder.mapping = Object.fromEntries(variants);
    }
  }

  if (!root.isSelfContained) link(root.value, root.location, documents.locator);
  const allowed = isUrl(spec) ? [root.location, ...settings.allowRefs] : settings.allowRefs;
  // A map's iterator also visits the entries that `link` adds on the way.
  for (const [name, url] of wanted) {
    try {
      const from = await allowedLocation(url, spec, allowed);
      if (!isUrl(from)) documents.files.push(from);
      const { value, location } = await read(from);
      if (location !== from) await allowedLocation(toUrl(location), spec, allowed);
      link(value, location, new Locator(from));
      documents.others.set(name, { value });
    } catch (error) {
      context.signal.throwIfAborted();
      if (error instanceof DefinitionSizeError || error instanceof UnavailableError) throw error;
      documents.others.set(name, error instanceof SetupError ? error : new SetupError(messageOf(error)));
    }
  }
  return documents;
}
