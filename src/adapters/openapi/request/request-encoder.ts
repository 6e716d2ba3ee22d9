import { FieldError } from '../../../model/errors.js';
import { getOwn, isObject, type WireObject, type WireValue } from '../../../model/json.js';
import type { RefResolver, Request } from '../../../model/operation.js';
import type { SendOptions } from '../../../model/service.js';
import type { HttpRequest } from '../../../wire/http-exchange.js';
import { checkRequestHeader, headerFault } from '../../../wire/http-fields.js';
import { withAddedFiles } from '../describe/file-parts.js';
import type { ParameterLocation, RequestLayout, Style } from '../describe/layout.js';
import { styleOf } from '../describe/parameters.js';
import { kindOf } from '../media-type.js';
import { encodeBody } from './body.js';
import { compileTemplate, fillTemplate, type Template } from './path.js';
import {
  asContent,
  type Escape,
  escapeAll,
  escapeUnlessReservedInCookie,
  expand,
  forField,
  type Pair,
  pairToString,
  toFormPairs,
  toPairs,
  toQueryPairs,
  verbatim,
} from './styles.js';
import { NameGuard } from './wire-names.js';

const DEFAULT_STYLES = { query: styleOf({}, 'query'), header: styleOf({}, 'header'), cookie: styleOf({}, 'cookie') };

const escapeJsonToAscii: Escape = (json) =>
  json.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

const isEmpty = (value: WireValue): boolean => value === null || (isObject(value) && Object.keys(value).length === 0);

/** Turns the requests of one operation into HTTP. A parameter that is `null` is left out, as in RFC 6570. */
export class RequestEncoder {
  readonly #path: Template;
  readonly #fixedQuery: readonly Template[];
  readonly #styles: Record<ParameterLocation, Map<string, Style>>;

  constructor(
    private readonly method: string,
    private readonly layout: RequestLayout,
    private readonly accept: string,
    private readonly resolveRef: RefResolver,
  ) {
    const { template, fixedQuery, parameters } = layout;
    this.#path = compileTemplate(template, parameters);
    // In a query, the `&` that a path allows would start another field.
    const escaped = fixedQuery.length > 0 ? parameters.map((each) => ({ ...each, allowReserved: false })) : [];
    this.#fixedQuery = fixedQuery.map((pair) => compileTemplate(pair, escaped));
    this.#styles = { path: new Map(), query: new Map(), header: new Map(), cookie: new Map() };
    for (const parameter of parameters) this.#styles[parameter.in].set(parameter.name, parameter);
  }

  encode(origin: string, request: Request, { multiSegment, addedFiles = [], locked = [] }: SendOptions): HttpRequest {
    const { method } = this;
    const guard = new NameGuard(this.layout, request, locked, this.resolveRef);
    const query = this.#query(request, guard);
    const path = this.#fillPath(request, multiSegment) + (query && `?${query}`);
    const headers: Record<string, string> = { accept: this.accept };
    if (request.header) this.#addHeaders(headers, request.header, guard);
    if (request.cookie) this.#addCookies(headers, request.cookie, guard);

    const value = request.body;
    if (value === undefined || ((method === 'GET' || method === 'HEAD') && isEmpty(value))) {
      return { method, origin, path, headers, body: undefined };
    }
    const body = withAddedFiles(this.layout.sentBody, addedFiles);
    const { contentType, content } = encodeBody(value, body, this.resolveRef, guard);
    if (body.kind === 'multipart' || body.partName !== undefined || !headers['content-type'])
      headers['content-type'] = contentType;
    headers['content-length'] = String(content.length);
    return { method, origin, path, headers, body: content };
  }

  /** A read may name the root of a tree of files by `/` or by nothing. A write never may: it would hit the whole tree. */
  #fillPath({ path = {} }: Request, multiSegment: readonly string[] | undefined): string {
    const last = this.#path.at(-1) === '' ? this.#path.at(-2) : undefined;
    const isTree = this.method === 'GET' && typeof last === 'object' && multiSegment?.includes(last.name);
    const isRoot = isTree && (path[last.name] === '/' || path[last.name] === '');
    return fillTemplate(isRoot ? this.#path.slice(0, -2) : this.#path, path, multiSegment);
  }

  #styleOf(location: keyof typeof DEFAULT_STYLES, name: string): Style {
    return this.#styles[location].get(name) ?? DEFAULT_STYLES[location];
  }

  #query({ path, query }: Request, guard: NameGuard): string {
    const pairs: string[] = [];
    for (const template of this.#fixedQuery) {
      const pair = fillTemplate(template, path);
      if (!query || (getOwn(query, pair.split('=', 1)[0] ?? '') ?? null) === null) pairs.push(pair);
    }
    const whole = this.layout.querystring;
    const given = Object.entries(query ?? {}).flatMap(([name, value]) => {
      const encode = (): Pair[] => {
        if (whole?.kind === 'form') return toFormPairs(name, value, whole);
        if (whole?.name === name)
          return [{ key: '', path: [name], text: escapeAll(asContent(value, whole.mediaType)) }];
        return toQueryPairs(name, value, this.#styleOf('query', name));
      };
      return value === null ? [] : forField('query', name, encode);
    });
    guard.check('query', given);
    const isWholeQuery = ({ path }: Pair): boolean => whole?.kind !== 'form' && path[0] === whole?.name;
    return [...pairs, ...given.map((pair) => (isWholeQuery(pair) ? pair.text : pairToString('query', pair)))].join('&');
  }

  #addHeaders(headers: Record<string, string>, fields: WireObject, guard: NameGuard): void {
    guard.check(
      'header',
      Object.keys(fields).map((key) => ({ key, path: [key] })),
    );
    for (const [name, value] of Object.entries(fields)) {
      if (value === null) continue;
      const style = this.#styleOf('header', name);
      const isJson = style.mediaType !== undefined && kindOf(style.mediaType) === 'json';
      const text = expand(name, value, style, isJson ? escapeJsonToAscii : verbatim);
      checkRequestHeader(name, text);
      if (name.toLowerCase() === 'cookie') guard.checkCookieHeader(name, text);
      headers[name.toLowerCase()] = text;
    }
  }

  #addCookies(headers: Record<string, string>, fields: WireObject, guard: NameGuard): void {
    const cookies = headers.cookie ? [headers.cookie] : [];
    for (const [name, value] of Object.entries(fields)) {
      if (value === null) continue;
      const style = this.#styleOf('cookie', name);
      // OpenAPI 3.2's cookie style escapes nothing.
      const encode =
        style.style === 'cookie' ? verbatim : style.allowReserved ? escapeUnlessReservedInCookie : escapeAll;
      const pairs = forField('cookie', name, () => toPairs(name, value, style, encode));
      guard.check('cookie', pairs);
      for (const { key, text } of pairs) {
        const cookie = `${key}=${text}`;
        const fault =
          /[\s=]/.test(key) || cookie.includes(';') ? 'it would end the cookie early' : headerFault('cookie', cookie);
        if (fault) throw new FieldError(['cookie', name], fault);
        cookies.push(cookie);
      }
    }
    if (cookies.length > 0) headers.cookie = cookies.join('; ');
  }
}
