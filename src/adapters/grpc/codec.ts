import type { DescExtension, DescMessage, Registry } from '@bufbuild/protobuf';
import { messageOf, Rpc2McpError } from '../../model/errors.js';
import type { FieldPath } from '../../model/field-path.js';
import type { Json, WireValue } from '../../model/json.js';
import type { ProtoDefinition } from './definition.js';
import { readMessage } from './read-message.js';
import { commonTypes, fieldsOf } from './registry.js';
import { writeMessage } from './write-message.js';

/** A server that names ever new types must not make us ask, and remember, without end. */
const MAX_LOOK_UPS = 200;
/** A reply is complete without the look-up, so it does not wait long for one. */
const LOOK_UP_MS = 2000;

/** ProtoJSON to bytes and back, with every type that an `Any` of this service may name. */
export class MessageCodec {
  #registry: Registry;
  readonly #lookUps = new Map<string, Promise<void>>();

  constructor(
    private readonly definition: ProtoDefinition,
    private readonly depth: number,
  ) {
    this.#registry = definition.registry;
  }

  getMessage(typeName: string): DescMessage | undefined {
    return this.#registry.getMessage(typeName) ?? commonTypes().getMessage(typeName);
  }

  getExtensionFor(extendee: DescMessage, number: number): DescExtension | undefined {
    return this.#registry.getExtensionFor(extendee, number);
  }

  encode(type: DescMessage, value: WireValue, path: FieldPath, replyType?: DescMessage): Uint8Array {
    return writeMessage(type, value, path, {
      getMessage: (typeName) => this.getMessage(typeName),
      fieldsOf: (message) => fieldsOf(message, this.#registry),
      replyType,
    });
  }

  /** What an encoded request holds, without the fields that were left out. */
  show(type: DescMessage, bytes: Uint8Array): Json {
    return readMessage(type, bytes, { types: this, zeros: false, depth: this.depth });
  }

  /** Decodes a reply. A server with reflection is asked once about each unknown type in an `Any`. */
  async decode(type: DescMessage, bytes: Uint8Array): Promise<Json> {
    const unknown = new Set<string>();
    const json = this.#read(type, bytes, unknown);
    if (unknown.size === 0 || !this.definition.lookUp) return json;
    await this.#lookUp([...unknown]);
    return [...unknown].some((typeName) => this.getMessage(typeName)) ? this.#read(type, bytes, unknown) : json;
  }

  #read(type: DescMessage, bytes: Uint8Array, unknown: Set<string>): Json {
    try {
      return readMessage(type, bytes, { types: this, zeros: true, depth: this.depth, unknown });
    } catch (error) {
      if (messageOf(error).includes('maximum recursion depth')) {
        throw new Rpc2McpError(`the reply nests deeper than ${this.depth} levels`, {
          remedy: 'Raise limits.valueDepth to read it.',
        });
      }
      throw new Rpc2McpError(`the reply is not a valid ${type.typeName} (${messageOf(error)})`, {
        remedy: "The call may have taken effect. Check that the definition matches the server's.",
      });
    }
  }

  async #lookUp(typeNames: string[]): Promise<void> {
    const fresh = typeNames.filter((name) => !this.#lookUps.has(name)).slice(0, MAX_LOOK_UPS - this.#lookUps.size);
    if (fresh.length > 0) {
      const asking = this.#ask(fresh);
      for (const name of fresh) this.#lookUps.set(name, asking);
    }
    await Promise.all(typeNames.map((name) => this.#lookUps.get(name)));
  }

  async #ask(typeNames: string[]): Promise<void> {
    const found = await this.definition.lookUp?.(typeNames, AbortSignal.timeout(LOOK_UP_MS)).catch(() => undefined);
    this.#registry = found ?? this.#registry;
  }
}
