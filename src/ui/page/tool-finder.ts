import type { ReportedFinding, ReportIndex, ToolSummary } from '../../commands/report/report-format.js';
import { nearest } from '../../model/suggest.js';
import type { PageAddress } from './route.js';

export interface Row {
  tool: ToolSummary;
  /** Errors first, as in the index. */
  findings: ReportedFinding[];
  /** What a search looks at, in lower case: the names that the tool goes by, and all its text. Made on first use. */
  searched?: { names: string[]; text: string };
}

const isFlagged = ({ findings }: Row): boolean => findings.some(({ level }) => level !== 'note');

export const FILTERS: [value: string, label: string, fits: (row: Row) => boolean][] = [
  ['', 'All tools', () => true],
  ['read', 'Read-only', ({ tool }) => tool.access === 'read'],
  ['write', 'Writes', ({ tool }) => tool.access !== 'read'],
  ['destructive', 'Destructive', ({ tool }) => tool.access === 'destructive'],
  ['flagged', 'With warnings', isFlagged],
];

export const ORDERS: [value: string, label: string, compare: (a: Row, b: Row) => number][] = [
  ['', 'By name', (a, b) => (a.tool.name < b.tool.name ? -1 : 1)],
  ['tokens', 'By tokens', (a, b) => b.tool.tokens - a.tool.tokens],
  ['findings', 'By findings', (a, b) => b.findings.length - a.findings.length],
];

const MAX_NEAR_NAMES = 5;

/** Rows made ready for search in one go, which must not hold up a key press. */
const ROWS_IN_SLICE = 1000;

function searchedOf(row: Row): NonNullable<Row['searched']> {
  if (row.searched) return row.searched;
  const { name, operation, alias = '', service, description, words } = row.tool;
  const names = [name, operation, alias].map((each) => each.toLowerCase());
  const rest = [service, description, words, ...row.findings.map(({ rule }) => rule)];
  row.searched = { names, text: [...names, ...rest].join(' ').toLowerCase() };
  return row.searched;
}

/** The tools of one index, by name and by search. */
export class ToolFinder {
  readonly #rows: Map<string, Row>;
  readonly #ordered = new Map<string, Row[]>();

  constructor({ tools, findings }: ReportIndex) {
    this.#rows = new Map(tools.map((tool) => [tool.name, { tool, findings: [] }]));
    for (const finding of findings) this.#rows.get(finding.tool ?? '')?.findings.push(finding);
    this.#prepareSearch([...this.#rows.values()]);
  }

  get(name: string): Row | undefined {
    return this.#rows.get(name);
  }

  /** In the default order, tools that the query names come before those that only mention it, shortest first. */
  find({ q, show, order }: Pick<PageAddress, 'q' | 'show' | 'order'>): Row[] {
    const query = q.trim().toLowerCase();
    // The words of a name may come in another order, as in `create_issue` and `issues_create`.
    const words = query.split(/[\s_]+/);
    const fits = FILTERS.find(([value]) => value === show)?.[2] ?? (() => true);
    const matches = this.#inOrder(order).filter(
      (row) => fits(row) && (!query || words.every((word) => searchedOf(row).text.includes(word))),
    );
    if (!query || order) return matches;
    const [exact, spelled, named, others]: [Row[], Row[], Row[], Row[]] = [[], [], [], []];
    for (const row of matches) {
      const { names } = searchedOf(row);
      if (names.includes(query)) exact.push(row);
      else if (names[0]?.includes(query)) spelled.push(row);
      else if (words.every((word) => names[0]?.includes(word))) named.push(row);
      else others.push(row);
    }
    for (const some of [spelled, named]) some.sort((a, b) => a.tool.name.length - b.tool.name.length);
    return exact.concat(spelled, named, others);
  }

  /** What a dead link may have meant: a misspelt name, the tool of an operation of that name, or names with its words. */
  near(wrong: string): Row[] {
    const letters = (text: string): string => text.toLowerCase().replace(/[^a-z0-9]/g, '');
    const words = wrong.toLowerCase().match(/[a-z0-9]{3,}/g) ?? [];
    const misspelt = nearest(wrong, this.#rows.keys());
    const score = ({ tool: { name, alias, operation } }: Row): number => {
      if (letters(alias ?? operation) === letters(wrong)) return words.length + 2;
      return name === misspelt ? words.length + 1 : words.filter((word) => name.includes(word)).length;
    };
    return [...this.#rows.values()]
      .map((row) => ({ row, score: score(row) }))
      .filter((each) => each.score > 0)
      .sort((a, b) => b.score - a.score || a.row.tool.name.length - b.row.tool.name.length)
      .slice(0, MAX_NEAR_NAMES)
      .map(({ row }) => row);
  }

  #prepareSearch(rows: Row[]): void {
    if (rows.length === 0) return;
    setTimeout(() => {
      for (const row of rows.splice(0, ROWS_IN_SLICE)) searchedOf(row);
      this.#prepareSearch(rows);
    });
  }

  #inOrder(order: string): Row[] {
    const compare = (ORDERS.find(([value]) => value === order) ?? ORDERS[0])?.[2];
    const rows = this.#ordered.get(order) ?? [...this.#rows.values()].sort(compare);
    this.#ordered.set(order, rows);
    return rows;
  }
}
