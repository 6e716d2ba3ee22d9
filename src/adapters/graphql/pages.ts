import { getNamedType } from 'graphql';
import type { ReplyOptions } from '../../model/advice.js';
import { getOwn, isObject, type Json, type WireObject } from '../../model/json.js';
import type { OwnPaging } from '../../model/operation.js';
import type { Found, OperationKind } from './operation.js';
import { fieldOf, hasArgument, type OutputField, type RelayConnection } from './select/connection.js';
import { nodesIn } from './select/write-selection.js';

/** Half of what most servers allow, since some also limit the cost of a whole query. */
const PAGE_ITEMS = 50;
const MAX_PAGE_ITEMS = 100;

const isGiven = (value: unknown): boolean => value !== undefined && value !== null;

/** The pages of an operation whose result is a connection. */
export class ConnectionPages {
  /** Absent for a connection that has no way to ask for a next page. */
  readonly paging: OwnPaging | undefined;
  /** Early connections have a cursor only on each edge. */
  readonly #readsEdges: boolean;

  /** `nameOf` gives the name that one of the field's arguments has in the body. */
  constructor(
    readonly connection: RelayConnection,
    private readonly field: OutputField,
    private readonly nameOf: (argument: string) => string,
    kind: OperationKind,
  ) {
    const { type } = connection;
    const edges = fieldOf(type, 'edges');
    const info = this.#declared('hasNextPage', 'endCursor');
    this.#readsEdges = !info.includes('endCursor') && !!edges && !!fieldOf(getNamedType(edges.type), 'cursor');
    const hasCursor = this.#readsEdges || info.includes('endCursor');
    const limits = ['first', 'last'].filter((name) => hasArgument(field, name)).map((name) => ['body', nameOf(name)]);
    // To ask a mutation for its next page would be to run it again.
    const canPage = kind === 'query' && hasCursor && info.includes('hasNextPage') && hasArgument(field, 'after');
    this.paging = canPage ? { into: ['body', nameOf('after')], limits } : undefined;
  }

  /** The variables with a page size, which many servers demand. */
  withSize(given: WireObject, options: ReplyOptions): WireObject {
    const variables = { ...given };
    const size = this.#isBackward(given) ? 'last' : 'first';
    const argument = this.field.args.find(({ name }) => name === size);
    const asked = this.#valueOf(given, size);
    const isGathered = this.#isGathered(options) && size === 'first';
    if (argument && !isGiven(asked)) variables[this.nameOf(size)] = Number(argument.defaultValue) || PAGE_ITEMS;
    else if (isGathered && Number(asked) > MAX_PAGE_ITEMS) variables[this.nameOf(size)] = MAX_PAGE_ITEMS;
    // These count from the cursor, so each further page would skip as many again.
    if (isGathered && isGiven(this.#valueOf(given, 'after')))
      for (const name of ['offset', 'skip']) if (hasArgument(this.field, name)) delete variables[this.nameOf(name)];
    return variables;
  }

  /** What is selected of the connection. `nodes` is the text of what is selected of each node. */
  selection(nodes: string, variables: WireObject): string {
    const { type, way } = this.connection;
    const [list, node] = way.map(({ name }) => name);
    const total = fieldOf(type, 'totalCount');
    const info = this.#isBackward(variables)
      ? this.#declared('hasPreviousPage', 'startCursor')
      : this.#declared('hasNextPage', 'endCursor');
    const parts = [
      node ? `${list} { ${node} ${nodes} }` : `${list} ${nodes}`,
      this.#readsEdges && 'edges { cursor }',
      info.length > 0 && `pageInfo { ${info.join(' ')} }`,
      // Counting can cost a server more than the page does, so it is asked for once.
      total?.args.length === 0 && !isGiven(this.#valueOf(variables, 'after')) && total.name,
    ];
    return `{ ${parts.filter(Boolean).join(' ')} }`;
  }

  /** `value` is that of the connection in a reply. */
  pageIn(value: Json, variables: WireObject, options: ReplyOptions): Found {
    const { pageInfo, edges, totalCount } = isObject(value) ? value : {};
    const { hasNextPage, hasPreviousPage, startCursor, endCursor } = isObject(pageInfo) ? pageInfo : {};
    const lastEdge = Array.isArray(edges) ? edges.at(-1) : undefined;
    const cursor = endCursor ?? (isObject(lastEdge) ? lastEdge.cursor : undefined);
    const total = typeof totalCount === 'number' ? totalCount : undefined;
    const found = { value: nodesIn(this.connection, value), total };
    const isBackward = this.#isBackward(variables);
    if ((isBackward ? hasPreviousPage : hasNextPage) !== true) return found;
    const position = isBackward ? startCursor : cursor;
    const next = this.paging && (typeof position === 'string' || typeof position === 'number') && String(position);
    if (next && !isBackward && this.#isGathered(options)) return { ...found, nextPage: next };
    const way = next ? ` To go on, pass ${this.nameOf(isBackward ? 'before' : 'after')}: ${JSON.stringify(next)}` : '';
    return {
      ...found,
      remarks: [`The service has more items${total === undefined ? '' : `, ${total} in all`}.${way}`],
    };
  }

  /** Those of these fields that its `pageInfo` has. */
  #declared(...names: string[]): string[] {
    const { pageInfo } = this.connection;
    return names.filter((name) => pageInfo && fieldOf(pageInfo, name));
  }

  #valueOf(variables: WireObject, argument: string): unknown {
    return hasArgument(this.field, argument) ? getOwn(variables, this.nameOf(argument)) : undefined;
  }

  #isBackward(variables: WireObject): boolean {
    const has = (argument: string): boolean => isGiven(this.#valueOf(variables, argument));
    return !has('first') && (has('last') || (has('before') && !has('after')));
  }

  /** While pages are gathered, the cursor's field is not the caller's. */
  #isGathered({ locked = [] }: ReplyOptions): boolean {
    return (
      this.paging !== undefined && locked.some(([place, name]) => place === 'body' && name === this.nameOf('after'))
    );
  }
}
