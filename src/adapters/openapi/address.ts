import type { Route } from '../../model/operation.js';
import { matchesGlob } from '../../model/patterns.js';

const PARAMETER = /\{[^{}]*\}/g;
const ACTIONS = new Map<string, Route['action']>([
  ['GET', 'get'],
  ['PUT', 'update'],
  ['PATCH', 'update'],
  ['DELETE', 'delete'],
]);

/** An operation's `METHOD /path`, as selectors and search read it. */
export class HttpRoute implements Route {
  constructor(
    private readonly id: string,
    readonly key?: string,
  ) {}

  get path(): string {
    return this.id.slice(this.id.indexOf(' ') + 1).replace(PARAMETER, ' ');
  }

  get parameters(): readonly string[] {
    return this.id.match(PARAMETER) ?? [];
  }

  get action(): Route['action'] {
    return ACTIONS.get(this.id.slice(0, this.id.indexOf(' ')));
  }

  /** The method has any letter case. `*` stays within a segment, and a last `/**` also matches what it follows. */
  matches(selector: string): boolean | undefined {
    const [, method, path] = /^(\S+)\s+(\/.*)$/.exec(selector) ?? [];
    // A definition may leave out the first slash of a path.
    if (method === undefined) return /^\S+ \//.test(this.id) || !matchesGlob(selector, this.id) ? undefined : true;
    const glob = `${method.toUpperCase()} ${path}`;
    return matchesGlob(glob, this.id, true) || (glob.endsWith('/**') && matchesGlob(glob.slice(0, -3), this.id, true));
  }
}
