import type { JavaClass } from './java-class.js';
import type { ServiceDefinition } from './service-definition.js';
import { readSourceFile, type SourceClass } from './source-file.js';

/** All classes of one service's definition. As on Java's own class path, the first of a name wins. */
export class ClassPath {
  readonly classes = new Map<string, JavaClass>();
  /** The interfaces that are known only from a service definition. */
  readonly definitions = new Map<string, ServiceDefinition>();
  /** Source files that have not been needed yet, by their name without folder and extension. */
  readonly #unread = new Map<string, Buffer[]>();
  readonly #sources = new Map<string, SourceClass>();

  addClass(javaClass: JavaClass): void {
    if (!this.classes.has(javaClass.name)) this.classes.set(javaClass.name, javaClass);
  }

  addDefinition(definition: ServiceDefinition): void {
    if (!this.classes.has(definition.service.name)) this.definitions.set(definition.service.name, definition);
    for (const javaClass of [definition.service, ...definition.types]) this.addClass(javaClass);
  }

  addSource(path: string, bytes: Buffer): void {
    const name = path.replace(/^.*[/\\]|\.java$/gi, '');
    this.#unread.set(name, [...(this.#unread.get(name) ?? []), bytes]);
  }

  sourceOf(className: string): SourceClass | undefined {
    const fileName = className.replace(/^.*\.|\$.*$/g, '');
    for (const bytes of this.#unread.get(fileName) ?? []) {
      for (const [name, source] of readSourceFile(new TextDecoder().decode(bytes))) {
        if (!this.#sources.has(name)) this.#sources.set(name, source);
      }
    }
    this.#unread.delete(fileName);
    return this.#sources.get(className);
  }
}
