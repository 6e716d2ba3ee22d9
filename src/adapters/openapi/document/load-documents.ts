import { messageOf, SetupError, UnavailableError } from '../../../model/errors.js';
import { isObject, mapValues } from '../../../model/json.js';
import type { LoadContext } from '../../../model/service.js';
import { isUrl, type ServiceSettings } from '../../../model/service-settings.js';
import { allowedLocation, referencedUrl, relativeName, toUrl } from '../../../wire/ref-locations.js';
import { DefinitionSizeError, displayLocation, readDefinition } from '../../read-definition.js';
import { Locator, tooDeep } from './locate.js';
import { type ParsedDocument, parseDocument } from './parse.js';

/** A reference names something that is not there. That costs a type, where any other fault costs the operation. */
export class MissingTarget extends SetupError {}

/** Where a reference was written, and how it was spelled there. */
export interface RefSource {
  locator: Locator;
  written: string;
}

/** One of a service's `spec`, with the files that it refers to. */
export interface Documents {
  root: unknown;
  /** The root's name in a `$ref`, which starts the names of the others too. It is empty for a service's first. */
  prefix: string;
  locator: Locator;
  /** The root's URL after redirects, when it came from one. */
  url: URL | undefined;
  /** Other files by their name in a `$ref`. A fault waits here until something needs that file. */
  others: Map<string, { value: unknown } | SetupError>;
  sources: Map<string, RefSource>;
  files: string[];
}

type Holder = Record<string, unknown>;

interface ReadDocument extends ParsedDocument {
  /** As the config has it. */
  spec: string;
  /** For messages. */
  name: string;
  /** After any redirects. */
  location: string;
}

/** The name of a file has no spaces, because it comes from a URL. So a number and a space can mark a further root. */
const prefixAt = (index: number): string => (index === 0 ? '' : `${index} `);

/** The position in `spec` of the definition that a rewritten `$ref` belongs to. */
export const specIndexOf = (ref: string): number => Number(/^(\d+) /.exec(ref)?.[1] ?? 0);

/** The objects whose references need rewriting, or `undefined` when `value` nests deeper than `depth`. */
function findReferences(
  value: object,
  depth: number,
  keepsLocal: boolean,
  found = new Set<Holder>(),
): Set<Holder> | undefined {
  if (depth === 0) return undefined;
  if (isObject(value)) {
    for (const key in value) {
      const child = value[key];
      if (typeof child === 'object') {
        if (child !== null && !findReferences(child, depth - 1, keepsLocal, found)) return undefined;
      } else if (key === '$ref' && typeof child === 'string' && !(keepsLocal && child.startsWith('#')))
        found.add(value);
      else if (key === 'propertyName' && isObject(value.mapping)) found.add(value);
    }
  } else if (Array.isArray(value)) {
    for (const child of value) {
      if (typeof child === 'object' && child !== null && !findReferences(child, depth - 1, keepsLocal, found))
        return undefined;
    }
  }
  return found;
}

/** Reads the files of one service, under one limit on their size. */
class Reader {
  #remainingBytes: number;

  constructor(
    readonly settings: ServiceSettings,
    readonly context: LoadContext,
  ) {
    this.#remainingBytes = settings.limits.definitionBytes;
  }

  async bytes(from: string): Promise<{ bytes: Buffer; location: string }> {
    const read = await readDefinition(from, this.settings, this.context, this.#remainingBytes);
    this.#remainingBytes -= read.bytes.length;
    return read;
  }

  async parse(spec: string, { bytes, location }: { bytes: Buffer; location: string }): Promise<ReadDocument> {
    const name = displayLocation(spec);
    return { ...(await parseDocument(bytes, name, this.settings.limits)), spec, name, location };
  }
}

function asMissing(error: unknown): never {
  const isMissing = error instanceof SetupError && !(error instanceof DefinitionSizeError);
  throw isMissing ? new MissingTarget(error.reason, error) : error;
}

/**
 * Reads the files that a root refers to. Each `$ref` is rewritten to be relative to the root file,
 * so that its text alone identifies its target. What it points at is looked up only on use.
 */
async function withReferences(root: ReadDocument, prefix: string, reader: Reader): Promise<Documents> {
  const { spec } = root;
  const { limits, allowRefs } = reader.settings;
  const rootUrl = toUrl(root.location);
  const documents: Documents = {
    root: root.value,
    prefix,
    locator: new Locator(spec),
    url: isUrl(spec) ? rootUrl : undefined,
    others: new Map(),
    sources: new Map(),
    files: isUrl(spec) ? [] : [spec],
  };
  const wanted = new Map<string, URL>();
  const basesBySelf = new Map<string, string>();

  function link({ value, name: place, location }: ReadDocument, locator: Locator): void {
    if (typeof value !== 'object' || value === null) return;
    const holders = findReferences(value, limits.definitionDepth, value === root.value && prefix === '');
    if (!holders) throw tooDeep(place, limits);
    const base = toUrl(location).href;
    const self = isObject(value) && typeof value.$self === 'string' ? URL.parse(value.$self, base) : null;
    if (self) basesBySelf.set(self.href, base);
    const rewrite = (written: string, isNeeded: boolean): string => {
      const [file = '', ...fragment] = written.split('#');
      const url = referencedUrl(basesBySelf.get(file) ?? file, base, basesBySelf.has(file) ? null : self);
      if (!url) return written;
      const name = prefix + relativeName(url, rootUrl);
      const ref = [name, ...fragment].join('#');
      if (isNeeded && name !== prefix) wanted.set(name, url);
      if (isNeeded) documents.sources.set(ref, { locator, written });
      return ref;
    };
    const rewriteVariant = (to: unknown): unknown => {
      if (typeof to !== 'string') return to;
      if (/[/#]|\.(?:json|ya?ml)$/.test(to)) return rewrite(to, false);
      return prefix === '' ? to : `${prefix}#/components/schemas/${to}`;
    };
    for (const holder of holders) {
      if (typeof holder.$ref === 'string') holder.$ref = rewrite(holder.$ref, true);
      if (isObject(holder.mapping)) holder.mapping = mapValues(holder.mapping, rewriteVariant);
    }
  }

  if (!root.isSelfContained || prefix !== '') link(root, documents.locator);
  const allowed = isUrl(spec) ? [root.location, ...allowRefs] : allowRefs;
  // A map's iterator also visits the entries that `link` adds on the way.
  for (const [name, url] of wanted) {
    try {
      const from = await allowedLocation(url, spec, allowed);
      if (!isUrl(from)) documents.files.push(from);
      const other = await reader.parse(from, await reader.bytes(from).catch(asMissing));
      if (other.location !== from) await allowedLocation(toUrl(other.location), spec, allowed);
      link(other, new Locator(from));
      documents.others.set(name, { value: other.value });
    } catch (error) {
      reader.context.signal.throwIfAborted();
      if (error instanceof DefinitionSizeError || error instanceof UnavailableError) throw error;
      documents.others.set(name, error instanceof SetupError ? error : new SetupError(messageOf(error)));
    }
  }
  return documents;
}

async function overlay(roots: readonly ReadDocument[], files: readonly string[], reader: Reader): Promise<void> {
  const overlays = [];
  for (const file of files) {
    const read = await reader.bytes(file);
    overlays.push({ ...(await reader.parse(file, read)), text: new TextDecoder().decode(read.bytes) });
  }
  const { applyOverlays } = await import('./overlays.js');
  applyOverlays(overlays, roots, reader.settings.limits);
  // An overlay may bring in references to other files.
  for (const root of roots) root.isSelfContained = false;
}

async function readRoot(spec: string, reader: Reader): Promise<ReadDocument> {
  const read = await reader.bytes(spec);
  const refuseSamples = async (): Promise<void> =>
    (await import('../drafts/wrong-flag.js')).refuseSamples(read.bytes, displayLocation(spec));
  const root = await reader.parse(spec, read).catch(async (error: unknown) => {
    await refuseSamples();
    throw error;
  });
  const value = isObject(root.value) ? root.value : {};
  if (value.openapi ?? value.swagger) return root;
  if (value.openrpc) return { ...root, value: (await import('../json-rpc/openrpc.js')).fromOpenRpc(value, root.name) };
  await refuseSamples();
  return root;
}

/** Reads each of a service's `spec`, applies the overlays to them, and then follows their references. */
export async function loadDocuments(
  settings: ServiceSettings,
  overlays: readonly string[],
  context: LoadContext,
): Promise<Documents[]> {
  const reader = new Reader(settings, context);
  const roots: ReadDocument[] = [];
  for (const spec of new Set(settings.specs)) roots.push(await readRoot(spec, reader));
  // An empty file is reported as that, and not as a target that matches nothing.
  if (overlays.length > 0 && roots.every(({ value }) => isObject(value))) await overlay(roots, overlays, reader);
  const all: Documents[] = [];
  for (const root of roots) all.push(await withReferences(root, prefixAt(all.length), reader));
  return all;
}
