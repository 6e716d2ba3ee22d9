import { Refusal } from '../model/errors.js';
import { pathToString } from '../model/field-path.js';
import { getOwn, type Json, type JsonObject, type WireValue } from '../model/json.js';
import { readNamedFile } from '../results/files-folder.js';
import { findResult } from '../results/kept-results.js';
import { toBase64 } from '../results/output.js';
import type { ByteSources } from '../schema/conform.js';
import type { Arguments } from '../tools/tool.js';
import type { Call } from './call.js';

type Source = { base64: string; fileName?: string | undefined } | { expected: string };

const REFERENCE = /^(?:file|result):/;

/**
 * What `text:`, `result:` and `file:` stand for in the arguments of one call. Repair cannot wait for a disk or a store,
 * so its first pass only notes the references. They are then loaded, and a second pass puts them in.
 */
export class FileArguments implements ByteSources {
  /** Each reference, and once it is loaded what it stands for. Most calls have none. */
  #sources: Map<string, Source | undefined> | undefined;

  constructor(private readonly call: Call) {}

  get hasReferences(): boolean {
    return this.#sources !== undefined;
  }

  base64Of(text: string): string | undefined {
    if (text.startsWith('text:')) return Buffer.from(text.slice('text:'.length)).toString('base64');
    if (!REFERENCE.test(text)) return undefined;
    this.#sources ??= new Map();
    const source = this.#sources.get(text);
    this.#sources.set(text, source);
    return source && 'base64' in source ? source.base64 : undefined;
  }

  expectedFor(text: string): string | undefined {
    const source = this.#sources?.get(text);
    return source && 'expected' in source ? source.expected : undefined;
  }

  /** The arguments with their files in place. `first` is what the first pass made of `given`. */
  async putIn(first: Arguments, given: JsonObject, repair: (args: JsonObject) => Arguments): Promise<Arguments> {
    await this.#load();
    const withBytes = repair({ ...given, ...this.#namesFor(first) });
    // Naming one file many times can make the arguments larger than all their files together may be.
    const { argumentBytes } = this.call.host.keeping;
    if (((textLength(withBytes.nested) - textLength(given)) * 3) / 4 > argumentBytes)
      throw Refusal.nothingSent(`: its files are over ${argumentBytes} bytes (server.limits.files).`);
    return { ...withBytes, shown: first.flat };
  }

  async #load(): Promise<void> {
    let room = this.call.host.keeping.argumentBytes;
    for (const reference of this.#sources?.keys() ?? []) {
      this.call.signal.throwIfAborted();
      const found = await this.#read(reference, room);
      if (typeof found === 'string') this.#sources?.set(reference, { expected: found });
      else {
        room -= found.bytes.length;
        this.#sources?.set(reference, { base64: toBase64(found.bytes), fileName: found.fileName });
      }
    }
  }

  /** The `_filename` arguments that the caller left out, for files that have a name of their own. */
  #namesFor({ scope: { bindings }, flat }: Arguments): JsonObject {
    // A form with a field of its own for the name is sent under that.
    if (Object.keys(flat).some((name) => /^file_?name$/i.test(name))) return {};
    const nameOf = (reference: Json | undefined): string => {
      const source = typeof reference === 'string' ? this.#sources?.get(reference) : undefined;
      return (source && 'fileName' in source && source.fileName) || '';
    };
    const names: JsonObject = {};
    for (const { name, shape, paths } of bindings) {
      const { companionOf } = shape.facts;
      if (companionOf === undefined || getOwn(flat, name)) continue;
      const place = pathToString([...paths[0].slice(0, -1), companionOf]);
      const file = bindings.find((other) => other.paths.some((path) => pathToString(path) === place));
      const given = file && getOwn(flat, file.name);
      if ([given].flat().some(nameOf)) names[name] = Array.isArray(given) ? given.map(nameOf) : nameOf(given);
    }
    return names;
  }

  /** Gives the bytes, or what was expected in place of the reference. */
  async #read(reference: string, room: number): Promise<{ bytes: Buffer; fileName?: string | undefined } | string> {
    const { folder, argumentBytes } = this.call.host.keeping;
    const name = reference.slice(reference.indexOf(':') + 1);
    const tooLarge = `files of at most ${argumentBytes} bytes in one call (server.limits.files)`;
    if (reference.startsWith('result:')) {
      const kept = await findResult(this.call, name);
      if (!kept) return 'the handle of a result of yours that is still kept';
      return kept.bytes.length > room ? tooLarge : kept;
    }
    if (!folder) return 'base64, text:… or result:HANDLE (file: needs a folder in server.files)';
    const bytes = await readNamedFile(folder, name, this.call.identity, room);
    if (bytes === 'absent') return 'the name of a file in the folder of server.files';
    return bytes === 'too large' ? tooLarge : { bytes, fileName: name.replace(/^.*[/\\]/s, '') };
  }
}

function textLength(value: WireValue): number {
  if (typeof value === 'string') return value.length;
  if (typeof value !== 'object' || value === null) return 0;
  return Object.values(value).reduce<number>((sum, member) => sum + textLength(member), 0);
}
