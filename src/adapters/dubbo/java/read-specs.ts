import { isUtf8 } from 'node:buffer';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import AdmZip from 'adm-zip';
import { messageOf, SetupError } from '../../../model/errors.js';
import { type Json, nestsDeeperThan } from '../../../model/json.js';
import type { LoadContext } from '../../../model/service.js';
import { isUrl, type ServiceSettings } from '../../../model/service-settings.js';
import { MalformedError } from '../../../wire/byte-reader.js';
import { displayLocation, readDefinition } from '../../read-definition.js';
import { readClassFile } from './class-file.js';
import { ClassPath } from './class-path.js';
import { readServiceDefinition, type ServiceDefinition } from './service-definition.js';

export interface JavaDefinition {
  classPath: ClassPath;
  files: string[];
  warnings: string[];
}

const JAVA_FILE = /\.(?:class|java)$/i;
/** Versions of classes for newer JVMs, and what macOS adds to an archive. */
const NOT_ON_CLASS_PATH = /^META-INF\/|(?:^|[/\\])\._/;
const FETCH_AGAIN = 'Download or build it again.';

/** The definitions in one JSON text, which holds one or a list. */
export function parseServiceDefinitions(bytes: Buffer, place: string, maxDepth: number): ServiceDefinition[] {
  let json: Json;
  try {
    json = JSON.parse(new TextDecoder().decode(bytes));
  } catch (error) {
    throw new SetupError(`this is not valid JSON (${messageOf(error)})`, { place, remedy: 'Check that it is whole.' });
  }
  if (nestsDeeperThan(json, maxDepth)) {
    throw new SetupError(`the definition nests deeper than ${maxDepth} levels`, {
      place,
      remedy: 'Raise limits.definitionDepth to read it.',
    });
  }
  return (Array.isArray(json) ? json : [json]).map((each) => readServiceDefinition(each, place));
}

class SpecReader {
  readonly classPath = new ClassPath();
  readonly files: string[] = [];
  readonly warnings: string[] = [];
  readonly definitions: ServiceDefinition[] = [];
  #bytesLeft: number;

  constructor(
    private readonly settings: ServiceSettings,
    private readonly context: LoadContext,
  ) {
    this.#bytesLeft = settings.limits.definitionBytes;
  }

  async read(spec: string): Promise<void> {
    const isFolder = !isUrl(spec) && (await stat(spec).catch(() => undefined))?.isDirectory();
    if (!isFolder) return this.#readFile(spec);
    const names = await readdir(spec, { recursive: true }).catch((error: unknown) => {
      throw new SetupError(`this folder cannot be read (${messageOf(error)})`, { place: spec });
    });
    const wanted = names.filter(
      (name) => (JAVA_FILE.test(name) || /\.jar$/i.test(name)) && !NOT_ON_CLASS_PATH.test(name),
    );
    if (wanted.length === 0) {
      throw new SetupError('this folder holds no .class, .java or .jar file', {
        place: spec,
        remedy: 'Build the project first, and give a folder such as target/classes.',
      });
    }
    for (const name of wanted.sort()) await this.#readFile(join(spec, name));
  }

  async #readFile(location: string): Promise<void> {
    const { bytes } = await readDefinition(location, this.settings, this.context, this.#bytesLeft);
    const place = displayLocation(location);
    if (!isUrl(location)) this.files.push(location);
    const head = new TextDecoder().decode(bytes.subarray(0, 1024)).trimStart();
    if (JAVA_FILE.test(place)) this.#addJavaFile(place, bytes);
    else if (/^[[{]/.test(head) && !/\.jar$/i.test(place)) {
      this.definitions.push(...parseServiceDefinitions(bytes, place, this.settings.limits.definitionDepth));
    } else return this.#addJar(bytes, place);
    this.#bytesLeft -= bytes.length;
  }

  #addJar(bytes: Buffer, place: string): void {
    const unzip = <T>(step: () => T, what: string): T => {
      try {
        return step();
      } catch (error) {
        throw new SetupError(`${what} (${messageOf(error).replace('ADM-ZIP: ', '')})`, { place, remedy: FETCH_AGAIN });
      }
    };
    const entries = unzip(
      () => new AdmZip(bytes, { noSort: true }).getEntries(),
      'this is no jar, or a damaged one',
    ).filter(({ entryName }) => JAVA_FILE.test(entryName) && !NOT_ON_CLASS_PATH.test(entryName));
    // No entry unpacks to more than the size that it declares, so the limit is checked before any is unpacked.
    for (const { header } of entries) this.#bytesLeft -= Math.max(header.size, header.compressedSize);
    if (this.#bytesLeft < 0) {
      throw new SetupError(`unpacked, the definition is larger than ${this.settings.limits.definitionBytes} bytes`, {
        place,
        remedy: 'Give only the API jars, or raise limits.definitionBytes.',
      });
    }
    for (const entry of entries) {
      const content = unzip(() => entry.getData(), `this jar is damaged at ${entry.entryName}`);
      this.#addJavaFile(`${place}!/${entry.entryName}`, content);
    }
  }

  #addJavaFile(place: string, bytes: Buffer): void {
    if (/\.java$/i.test(place)) {
      this.classPath.addSource(place, bytes);
      if (this.warnings.length === 0 && !isUtf8(bytes)) {
        this.warnings.push(`${place}: this source file is not UTF-8, so its Javadoc in other scripts is left out.`);
      }
      return;
    }
    try {
      this.classPath.addClass(readClassFile(bytes));
    } catch (error) {
      if (!(error instanceof MalformedError)) throw error;
      throw new SetupError(`this class file is damaged: ${error.message}`, { place, remedy: FETCH_AGAIN });
    }
  }
}

/** Reads jars, folders, single class or source files, and service definitions. All of it is read as data. */
export async function readSpecs(settings: ServiceSettings, context: LoadContext): Promise<JavaDefinition> {
  const reader = new SpecReader(settings, context);
  for (const spec of settings.specs) await reader.read(spec);
  const { classPath, files, warnings, definitions } = reader;
  // They come last, because a class file says more about the same class.
  for (const definition of definitions) classPath.addDefinition(definition);
  if (classPath.classes.size === 0) {
    throw new SetupError('this definition holds no compiled class', {
      place: displayLocation(settings.specs[0] ?? settings.name),
      remedy: 'Add the API jar to `spec`: sources only add names and Javadoc to its classes.',
    });
  }
  return { classPath, files, warnings };
}
