import { type Expression, nodesOf } from '../../mapping/expression.js';
import type { LearningHints } from '../../model/advice.js';
import { isObject, type Json, type JsonObject, quoteBigIntegers } from '../../model/json.js';
import type { Operation } from '../../model/operation.js';
import type { Service } from '../../model/service.js';
import { wordsOf } from '../../model/verbs.js';
import { valueAt } from '../../schema/value-paths.js';
import { callsOf, type ServiceTools } from '../../tools/build-tools.js';
import type { ConvertedTool } from '../../tools/converted-tool.js';
import { withPrefix } from '../../tools/tool-names.js';
import { selectorFor } from '../init/suggestions.js';
import type { YamlEntry } from '../merge-yaml.js';
import { groupBy } from '../survey.js';
import { counted, someOf } from '../wording.js';
import { looksFailed, type Opening } from './envelope.js';
import type { Observations } from './observe.js';
import type { Sighting } from './prober.js';
import { entriesAt, type FileEdit, type Proposal } from './proposal.js';
import { KeyJudge } from './reply-parts.js';
import { lacksReplySchema, schemaOf } from './reply-schema.js';
import type { ServiceFiles } from './service-files.js';
import { findDates, findPrivateKeys } from './values.js';
import { findView } from './view.js';

const OPENING_KEYS = ['ok', 'error', 'select'] as const;
const COMPUTING_NODES = new Set<string>(['Comparator', 'Function', 'Arithmetic', 'Unary']);

/** Whether an expression does more than pick fields, and so may rely on a number being one. */
const computes = (expression: Expression | null | undefined): boolean =>
  !!expression && nodesOf(expression.tree).some(({ type }) => COMPUTING_NODES.has(type));

/** Turns what was seen of one service into entries for its files. A key that is set, at any level, is left alone. */
export class Proposer {
  readonly #proposals: Proposal[] = [];
  readonly #good: Sighting[];
  readonly #judge: KeyJudge;
  /** The proposal that gives a tool its `select` or `paginate`, and the path in the reply of the value that follows. */
  readonly #reshaped = new Map<ConvertedTool, { id: string; path: readonly string[] }>();

  constructor(
    private readonly offer: ServiceTools,
    private readonly seen: Observations,
    private readonly files: ServiceFiles,
    private readonly hints: LearningHints<Service> | undefined,
  ) {
    this.#good = seen.sightings.filter(
      (each) => each.reply.body.kind === 'json' && !looksFailed(each) && !hints?.isDefinition?.(each.body),
    );
    this.#judge = new KeyJudge(
      this.#good.map(({ body }) => body),
      new Set(offer.source.service.operations.flatMap(({ id, nameWords }) => wordsOf(`${id} ${nameWords}`))),
    );
  }

  all(): Proposal[] {
    const { address } = this.seen;
    if (address)
      this.#add('address', [], address.evidence, [this.files.inConfig(address.address.key, address.address.value)]);
    this.#envelopes();
    for (const sighting of this.#good) {
      this.#pages(sighting);
      this.#view(sighting);
      this.#dates(sighting);
    }
    this.#private();
    this.#replies();
    return this.#proposals;
  }

  #add(
    kind: Proposal['kind'],
    tools: readonly ConvertedTool[],
    evidence: string,
    edits: FileEdit[],
    more?: Partial<Proposal>,
  ): string {
    const service = this.offer.source.settings.name;
    const id = `${service}/${this.#proposals.length + 1}`;
    if (edits.length > 0)
      this.#proposals.push({
        id,
        kind,
        service,
        tools: tools.map(({ name }) => name),
        evidence,
        requires: [],
        edits,
        ...more,
      });
    return id;
  }

  #selector({ id }: Operation): string | undefined {
    const { operations } = this.offer.source.service;
    const operation = operations.find((each) => each.id === id);
    return operation && selectorFor(operation, operations);
  }

  /** An automatic tool gets an entry under its own name. */
  #inTool(tool: ConvertedTool, entries: readonly YamlEntry[]): FileEdit[] {
    const { mapping, prefix } = this.offer.source;
    const written = mapping.tools.find(({ name }) => withPrefix(prefix, name) === tool.name)?.name;
    const operation = written === undefined ? this.#selector(tool.operation) : undefined;
    if (written === undefined && operation === undefined) return [];
    const name = written ?? tool.name.slice(withPrefix(prefix, '').length);
    const all = [...(operation ? [{ keys: ['operation'], value: operation }] : []), ...entries];
    return this.files.inMapping(all.map((entry) => ({ ...entry, keys: ['tools', name, ...entry.keys] })));
  }

  /** A group reaches every use of an operation, so it gets only the keys that none of them has set or relies on. */
  #unsetKeys(tool: ConvertedTool, opening: Opening): Opening {
    const { tools, stepsTools } = this.offer;
    const isSame = ({ operation }: ConvertedTool): boolean => operation.id === tool.operation.id;
    const uses = tools.filter(isSame);
    if (stepsTools.flatMap(callsOf).some(isSame) || uses.some(({ canWait }) => canWait)) return {};
    const isFree = (key: keyof Opening): boolean =>
      tool.rules.result[key] === undefined &&
      (key !== 'select' || uses.every(({ rules }) => !rules.result.view || rules.result.select || rules.paginate));
    return Object.fromEntries(
      OPENING_KEYS.flatMap((key) => (opening[key] && isFree(key) ? [[key, opening[key]]] : [])),
    );
  }

  #envelopes(): void {
    const found = [...this.seen.envelopes].flatMap(([tool, { opening, failedIn }]) => {
      const [keys, selector] = [this.#unsetKeys(tool, opening), this.#selector(tool.operation)];
      return selector && Object.keys(keys).length > 0 ? { tool, selector, keys, failedIn } : [];
    });
    for (const group of groupBy(found, ({ keys }) => JSON.stringify(keys)).values()) {
      const [{ keys, failedIn }] = group;
      const tools = group.map(({ tool }) => tool);
      const failure = failedIn ? `A failure came in it too, from ${failedIn}.` : 'No failure was seen in it.';
      const evidence = `${someOf(tools.map(({ name }) => name))} answered in an envelope that several operations share. ${failure}`;
      const value = { match: [...new Set(group.map(({ selector }) => selector))], result: keys };
      const id = this.#add(
        'envelope',
        tools,
        evidence,
        this.files.inMapping([{ keys: ['groups'], value, isItem: true }]),
      );
      for (const tool of tools) {
        const key = keys.select?.replace(/^"|"$/g, '');
        if (key !== undefined && !tool.rules.paginate) this.#reshaped.set(tool, { id, path: [key] });
      }
    }
  }

  #pages({ tool }: Sighting): void {
    const found = this.seen.pages.get(tool);
    if (!found) return;
    const { add = {}, paginate } = found.keys;
    const edits = this.#inTool(tool, [...entriesAt(['add'], add), { keys: ['paginate'], value: paginate }]);
    const evidence = `${tool.name} comes in pages: a second page of ${counted(found.count, 'item')} differed from the first.`;
    this.#reshaped.set(tool, { id: this.#add('pages', [tool], evidence, edits), path: found.path });
  }

  /** Where the tool's value lies in its reply, if the mapping and the proposals only lead into the reply. */
  #valuePath(tool: ConvertedTool): readonly string[] | undefined {
    const { paginate, result } = tool.rules;
    const leads = paginate ? [paginate.items, tool.ownRules.result.select] : [result.select];
    if (leads.some((each) => each && !each.isPath) || leads[1]) return undefined;
    return this.#reshaped.get(tool)?.path ?? leads[0]?.paths[0] ?? [];
  }

  #view({ tool, body }: Sighting): void {
    const path = tool.rules.result.view === undefined ? this.#valuePath(tool) : undefined;
    const isPaged = this.seen.pages.has(tool) || Boolean(tool.rules.paginate);
    const found = path && findView(quoteBigIntegers(valueAt(body, path) ?? null), isPaged, this.#judge);
    if (!found) return;
    const { view, items, chars, viewChars } = found;
    const evidence = `${tool.name} gave ${counted(items, 'item')} in ${counted(chars, 'character')}. These fields take about ${viewChars.toLocaleString('en')}, and a model can ask for the rest.`;
    const reshaped = this.#reshaped.get(tool);
    const edits = this.#inTool(tool, entriesAt(['result'], { view }));
    this.#add('view', [tool], evidence, edits, { requires: reshaped ? [reshaped.id] : [] });
  }

  #dates(sighting: Sighting): void {
    const { tool } = sighting;
    const { select, view } = tool.rules.result;
    if (computes(select) || computes(view)) return;
    const dates = findDates(sighting, this.#valuePath(tool) ?? [], this.#judge);
    if (dates.size === 0) return;
    const codecs: JsonObject = Object.fromEntries([...dates].map(([path, date]) => [path, { date }]));
    const evidence = `${tool.name} gave numbers that are dates, at ${someOf([...dates.keys()])}.`;
    this.#add('dates', [tool], evidence, this.#inTool(tool, entriesAt(['result', 'decode'], codecs)));
  }

  #private(): void {
    // A key that a comment lists has been proposed before, and is the reader's to decide.
    const suggested = new Set(
      [...this.offer.source.mapping.text.matchAll(/^ *#.*\bredact: \[(.*)\]/gm)].flatMap(([, list = '']) =>
        list.split(/[\s,"']+/),
      ),
    );
    const found = this.#good.flatMap((seen) =>
      findPrivateKeys(seen, this.#judge).flatMap((key) => (suggested.has(key) ? [] : { key, tool: seen.tool })),
    );
    if (found.length === 0) return;
    const tools = [...new Set(found.map(({ tool }) => tool))];
    const value = { match: '*', result: { redact: [...new Set(found.map(({ key }) => key))] } };
    const evidence = `${someOf(tools.map(({ name }) => name))} gave values that look private, under ${someOf(value.result.redact)}. To hide them, remove the #.`;
    this.#add('private', tools, evidence, this.files.inMapping([{ keys: ['groups'], value, isItem: true }]), {
      isComment: true,
    });
  }

  #replies(): void {
    const { replies } = this.hints ?? {};
    if (!replies) return;
    const isStructured = (body: Json): boolean =>
      (isObject(body) || Array.isArray(body)) && Object.keys(body).length > 0;
    const undescribed = this.#good.filter(({ tool, body }) => isStructured(body) && lacksReplySchema(tool));
    const described = [...groupBy(undescribed, ({ tool }) => tool.operation.id).values()].flatMap((group) => {
      const [{ tool, reply }] = group;
      const schema = schemaOf(
        group.map(({ body }) => body),
        this.#judge,
      );
      const value = replies.describe(tool.operation, reply, schema);
      return value ? { tool, entry: { keys: [replies.list], value, isItem: true } } : [];
    });
    if (described.length === 0) return;
    const tools = described.map(({ tool }) => tool);
    const evidence = `The definition does not describe the replies of ${someOf(tools.map(({ name }) => name))}. These names and types were seen.`;
    this.#add(
      'replies',
      tools,
      evidence,
      this.files.inListedFile(
        replies.key,
        replies.suffix,
        replies.start,
        described.map(({ entry }) => entry),
      ),
    );
  }
}
