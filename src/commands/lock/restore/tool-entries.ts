// The entries that give tools their locked names, operations and media types.
import { selects } from '../../../mapping/selector.js';
import { getOwn } from '../../../model/json.js';
import type { Operation } from '../../../model/operation.js';
import { withPrefix } from '../../../tools/tool-names.js';
import type { ToolSource } from '../../../tools/tool-source.js';
import type { YamlEntry } from '../../merge-yaml.js';
import { groupBy } from '../../survey.js';
import type { Lock, LockedCall, LockedTool } from '../format.js';
import { attempt, type DraftCall, type DraftTool } from './draft.js';

/** The names of a route's variables never reach the wire. */
export const withoutVariables = (id: string): string => id.replace(/\{[^{}]*\}/g, '{}');

export class ToolEntries {
  readonly #byRoute: ReadonlyMap<string, readonly Operation[]>;

  constructor(private readonly source: ToolSource) {
    this.#byRoute = groupBy(source.service.operations, ({ id }) => withoutVariables(id));
  }

  /** For the tools of `lock`, given what they are now. */
  missing({ tools }: Lock, drafts: readonly DraftTool[]): YamlEntry[] {
    const named = this.draftsNamed(Object.keys(tools), drafts);
    const automatic = new Map(
      drafts.flatMap((draft) => (draft.key === undefined ? [[draft.calls[0]?.mapped?.operation, draft]] : [])),
    );
    return Object.entries(tools).flatMap(([name, locked]) => {
      const own = named.get(name);
      if (own?.key !== undefined) return this.under(own, name, this.#ofCalls(own, locked));
      // An operation that the mapping excludes, or offers through an entry, gets no second tool without those rules.
      const draft = automatic.get(this.#operationOf(locked));
      return draft ? this.under(draft, name, this.#ofCalls(draft, locked)) : [];
    });
  }

  /** The tool that has each name, or that has it once no other service has it too. */
  draftsNamed(names: readonly string[], drafts: readonly DraftTool[]): Map<string, DraftTool> {
    const byName = new Map(drafts.map((draft) => [draft.name, draft]));
    for (const draft of drafts)
      if (draft.key !== undefined) byName.set(withPrefix(this.source.prefix, draft.key), draft);
    return new Map(
      names.flatMap((name): [string, DraftTool][] => {
        const draft = byName.get(name);
        return draft ? [[name, draft]] : [];
      }),
    );
  }

  /** Puts `entries` below a tool's entry. An automatic tool gets one if it needs one to have them, or to have `name`. */
  under({ key, name: now, calls: [call] }: DraftTool, name: string, entries: readonly YamlEntry[]): YamlEntry[] {
    const below = (own: string, all: readonly YamlEntry[]): YamlEntry[] =>
      all.map(({ keys, value }) => ({ keys: ['tools', own, ...keys], value }));
    if (key !== undefined) return below(key, entries);
    if (now === name && entries.length === 0) return [];
    const [newKey, selector] = [this.#keyOf(name), call?.mapped && this.#selectorOf(call.mapped.operation)];
    return newKey && selector ? below(newKey, [{ keys: ['operation'], value: selector }, ...entries]) : [];
  }

  #keyOf(name: string): string | undefined {
    const start = withPrefix(this.source.prefix, '');
    return name.startsWith(start) ? name.slice(start.length) : undefined;
  }

  #operationOf({ operation: id = '' }: LockedCall): Operation | undefined {
    const alike = this.#byRoute.get(withoutVariables(id)) ?? [];
    return alike.length === 1 ? alike[0] : alike.find((operation) => operation.id === id);
  }

  #selected(selector: string): Operation[] {
    return this.source.service.operations.filter((operation) => selects(selector, operation));
  }

  #selectorOf(operation: Operation): string | undefined {
    return [operation.id, operation.alias ?? operation.id].find((selector) => {
      const [first, second] = this.#selected(selector);
      return first === operation && !second;
    });
  }

  #ofCalls({ calls }: DraftTool, locked: LockedTool): YamlEntry[] {
    return calls.flatMap((call) => {
      const was = call.step === undefined ? locked : getOwn(locked.steps ?? {}, call.step);
      return was ? this.#ofCall(call, was) : [];
    });
  }

  #ofCall({ keys, selector, mapped }: DraftCall, locked: LockedCall): YamlEntry[] {
    const operation = this.#operationOf(locked);
    if (!operation) return [];
    if (mapped?.operation !== operation) {
      // A selector that picks another operation was changed on purpose. One that is stale, or a tool's name, was not.
      const isStale = selector && this.#selected(selector.selector).length !== 1;
      const value = isStale && this.#selectorOf(operation);
      return value ? [{ keys: [...keys, 'operation'], value }] : [];
    }
    const value = locked.wire?.body;
    if (value === undefined || mapped.rules.contentType !== undefined) return [];
    const hasChanged = attempt(() => operation.offers?.(value) && operation.wireFormat().body !== value);
    return hasChanged ? [{ keys: [...keys, 'contentType'], value }] : [];
  }
}
