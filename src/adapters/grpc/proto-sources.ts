import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, posix, relative, resolve, sep } from 'node:path';
import { SetupError } from '../../model/errors.js';
import { getOwn } from '../../model/json.js';
import { isUrl } from '../../model/service-settings.js';
import { DefinitionNotFound, displayLocation } from '../read-definition.js';
import { COMMON_SOURCES } from './common-protos.js';
import { isProtoFile } from './declaration.js';
import {
  endsOf,
  importsOf,
  lineAt,
  optionsDeclaredIn,
  packageOf,
  withoutComments,
  withoutUnknownOptions,
} from './proto-text.js';
import { commonTypes } from './registry.js';

/** A `.proto` file, ready for a compiler: its imports are spelled as the names of other sources. */
export interface ProtoSource {
  /** A relative path, unique among the sources of one definition. */
  name: string;
  /** Its file or URL; absent for a bundled file. */
  location: string | undefined;
  text: string;
  /** Whether the user named it, rather than another file. */
  isSpec: boolean;
}

export type ReadFile = (location: string) => Promise<Buffer>;

/** Protobuf's own files, which every compiler carries. */
const BUILT_IN =
  /^google\/protobuf\/(?:any|api|descriptor|duration|empty|field_mask|source_context|struct|timestamp|type|wrappers|\w+_features|compiler\/plugin)\.proto$/;

/** Options that files written for lenient loaders use without an import. */
const OPTION_FILES = [
  'google/api/annotations.proto',
  'google/api/client.proto',
  'google/api/field_behavior.proto',
  'google/api/resource.proto',
  'google/api/routing.proto',
  'buf/validate/validate.proto',
  'validate/validate.proto',
];

const isFile = (path: string): boolean => existsSync(path) && statSync(path).isFile();
const isPlainName = (name: string): boolean => !/(?:^|\/)\.{0,2}(?:\/|$)|[\\:\0]/.test(name);

export const placeOf = ({ name, location }: ProtoSource): string => (location ? displayLocation(location) : name);

/** Where `import "shop/types.proto"` may point from `/protos/shop/v1/a.proto`: beside it, or from a `shop` above. */
function nearby(name: string, importer: string): string[] {
  const slash = isUrl(importer) ? '/' : sep;
  const folders = (isUrl(importer) ? displayLocation(importer) : resolve(importer)).split(slash).slice(0, -1);
  const [first] = name.split('/');
  const rooted = folders.flatMap((folder, i) => (folder === first ? [[...folders.slice(0, i), name].join(slash)] : []));
  const beside = isUrl(importer) ? `${folders.join('/')}/${name}` : join(dirname(importer), name);
  return [...rooted.reverse(), beside].filter(
    (place) => !isUrl(importer) || URL.parse(place)?.origin === URL.parse(importer)?.origin,
  );
}

/** Go projects import by module path, which starts with a host: `example.com/acme/store/proto/geo/place.proto`. */
const isModulePath = (name: string): boolean => /^[\w-]+(?:\.[\w-]+)+\//.test(name) && isPlainName(name);

function foldersAbove(file: string): string[] {
  const folder = dirname(resolve(file));
  return folder === dirname(folder) ? [folder] : [folder, ...foldersAbove(folder)];
}

/** Where a module path may point: into a module or a `vendor` folder, or else to the longest end of it that exists. */
function inModules(name: string, folders: readonly string[]): string[] {
  const exact = folders.flatMap((folder) => {
    const manifest = join(folder, 'go.mod');
    const module = isFile(manifest) ? /^module\s+"?([^\s"]+)/m.exec(readFileSync(manifest, 'utf8'))?.[1] : undefined;
    const inModule = module && name.startsWith(`${module}/`) ? [join(folder, name.slice(module.length))] : [];
    return [...inModule, join(folder, 'vendor', name)];
  });
  // A bare `types.proto` would too often be another project's.
  const ends = endsOf(name).slice(0, -1);
  return [...exact, ...ends.flatMap((end) => folders.map((folder) => join(folder, end)))];
}

/** Gathers the named files and all that they import. One file reached under two names is one source. */
export class ProtoSources {
  readonly warnings: string[] = [];
  /** Imports that were not found. They do no harm if they only declare options. */
  readonly absent: SetupError[] = [];
  readonly #byName = new Map<string, ProtoSource>();
  readonly #byIdentity = new Map<string, ProtoSource>();
  readonly #roots: string[];

  constructor(
    private readonly imports: readonly string[],
    private readonly read: ReadFile,
  ) {
    const wrong = imports.find((path) => !existsSync(path) || !statSync(path).isDirectory());
    if (wrong !== undefined) {
      throw new SetupError('there is no such folder', { place: wrong, remedy: 'Check --import or `imports`.' });
    }
    this.#roots = [...imports];
  }

  async gather(specs: readonly string[]): Promise<ProtoSource[]> {
    for (const spec of specs) (await this.#add(spec)).isSpec = true;
    // A map's iterator also visits the entries that are added on the way.
    for (const source of this.#byName.values()) await this.#linkImports(source);
    const sources = [...this.#byName.values()];
    if (this.absent.length > 0) {
      const declared = sources.flatMap(({ text }) => optionsDeclaredIn(text));
      const isKnown = (name: string): boolean => declared.some((full) => full === name || full.endsWith(`.${name}`));
      for (const source of sources) source.text = withoutUnknownOptions(source.text, isKnown);
    }
    return sources;
  }

  async #add(location: string, importedAs?: string): Promise<ProtoSource> {
    const identity = isUrl(location)
      ? (URL.parse(location)?.href ?? location)
      : isFile(location)
        ? realpathSync(location)
        : location;
    const known = this.#byIdentity.get(identity);
    if (known) return known;
    const text = new TextDecoder().decode(await this.read(location));
    if (text.includes('\0')) {
      throw new SetupError('this is not UTF-8 text', { place: displayLocation(location), remedy: 'Save it as UTF-8.' });
    }
    const wanted = importedAs && isPlainName(importedAs) ? importedAs : this.#nameOf(location, text);
    const name = `${wanted.replace(/\.proto$/i, '')}.proto`;
    const free = this.#byName.has(name) ? `${this.#byName.size}/${name}` : name;
    const source = { name: free, location, text, isSpec: false };
    this.#byName.set(free, source);
    this.#byIdentity.set(identity, source);
    return source;
  }

  /** The name that other files would import it by. A file under its package's folders also reveals an import root. */
  #nameOf(location: string, text: string): string {
    const file = basename(displayLocation(location)).replace(/[^\w.-]/g, '_');
    if (isUrl(location)) return file;
    const below = this.imports.map((root) => relative(root, location).split(sep).join('/')).find(isPlainName);
    if (below) return below;
    const folders = packageOf(text)?.split('.') ?? [];
    const root = resolve(location, '..', ...folders.map(() => '..'));
    const followsPackage = join(root, ...folders) === resolve(location, '..');
    const found = followsPackage ? root : dirname(location);
    if (!this.#roots.includes(found)) this.#roots.push(found);
    return followsPackage ? posix.join(...folders, file) : file;
  }

  #bundled(name: string): ProtoSource | undefined {
    const text = getOwn(COMMON_SOURCES, name);
    if (text === undefined) return undefined;
    const source = this.#byName.get(name) ?? { name, location: undefined, text, isSpec: false };
    this.#byName.set(name, source);
    return source;
  }

  async #find(name: string, importer: ProtoSource): Promise<ProtoSource | undefined> {
    const { location } = importer;
    if (!isPlainName(name) && !isProtoFile(name)) return undefined;
    if (getOwn(COMMON_SOURCES, name) !== undefined && this.#byName.has(name)) return this.#byName.get(name);
    const remote = location !== undefined && isUrl(location);
    const near = location === undefined ? [] : nearby(name, location);
    const inRoots = isPlainName(name) || !remote ? this.#roots.map((root) => join(root, name)) : [];
    const local = remote ? inRoots : name.startsWith('.') ? [...near, ...inRoots] : [...inRoots, ...near];
    const file = local.find(isFile);
    if (file) return this.#add(file, name);
    if (isModulePath(name)) {
      const folders = [...this.#roots, ...(location === undefined || remote ? [] : foldersAbove(location))];
      const inModule = inModules(name, folders).find((path) => isFile(path) && path !== resolve(location ?? ''));
      // A copy of a bundled file takes that file's name, or its types would be declared twice.
      const commonName = endsOf(name).find((end) => getOwn(COMMON_SOURCES, end) !== undefined);
      if (commonName && !inModule) return this.#find(commonName, importer);
      if (inModule) return this.#add(inModule, commonName ?? name);
    }
    const bundled = this.#bundled(name);
    if (bundled || !remote) return bundled;
    for (const url of near) {
      const source = await this.#add(url, name).catch((error: unknown) => {
        if (!(error instanceof DefinitionNotFound)) throw error;
      });
      if (source) return source;
    }
    return undefined;
  }

  async #linkImports(source: ProtoSource): Promise<void> {
    const imported = new Set<string>();
    let text = '';
    let copied = 0;
    for (const { name, modifier, start, end } of importsOf(source.text)) {
      const builtIn = [name, ...(isModulePath(name) ? endsOf(name) : [])].find((each) => BUILT_IN.test(each));
      const target = builtIn ?? (await this.#find(name, source))?.name;
      if (target === undefined && modifier !== 'weak') {
        this.absent.push(
          new SetupError(`the import "${name}" was not found`, {
            place: `${placeOf(source)}:${lineAt(source.text, start)}`,
            remedy: `Pass the folder that holds ${name} with --import, or list it under \`imports\`.`,
          }),
        );
      }
      const lineBreaks = source.text.slice(start, end).replace(/[^\n]/g, '');
      const statement =
        target === undefined || imported.has(target) ? '' : `import ${modifier} ${JSON.stringify(target)};`;
      text += source.text.slice(copied, start) + statement + lineBreaks;
      copied = end;
      if (target !== undefined) imported.add(target);
    }
    source.text = text + source.text.slice(copied);
    if (source.location !== undefined) await this.#assumeOptionImports(source, imported);
  }

  async #assumeOptionImports(source: ProtoSource, imported: ReadonlySet<string>): Promise<void> {
    const used = new Set(
      withoutComments(source.text).match(/(?<=\(\s*\.?)(?:google\.api|buf\.validate|validate)\.\w+(?=\s*\))/g),
    );
    for (const option of used) {
      const file = commonTypes().getExtension(option)?.file.proto.name ?? '';
      if (!OPTION_FILES.includes(file) || [...imported].some((name) => basename(name) === basename(file))) continue;
      const statement = `\nimport "${(await this.#find(file, source))?.name}";`;
      if (source.text.includes(statement)) continue;
      // At the end of the file, it moves no line.
      source.text += statement;
      this.warnings.push(
        `${placeOf(source)}: uses (${option}) without importing ${file}. It was read as if it did, so nothing was lost.`,
      );
    }
  }
}
