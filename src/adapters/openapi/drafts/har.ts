import type { Drafts } from '../../../model/advice.js';
import { SetupError } from '../../../model/errors.js';
import { groupBy } from '../../../model/group-by.js';
import { tryParseWire } from '../../../model/json.js';
import { asList, asNode, asText, type Node } from '../document/node.js';
import { FORM, MULTIPART } from './calls.js';
import { inferDrafts } from './infer.js';
import { headerOf, isHttpMethod, readJson, type SampleRequest } from './sample.js';

const PAGE_TYPE = /html|(?:java|ecma)script|css|wasm|manifest|^(?:image|font|audio|video)\/|font-/i;
const PAGE_FILE = /\.(?:m?js|css|map|html?|png|jpe?g|gif|svg|ico|webp|woff2?|ttf|wasm|webmanifest)$/i;

const textOf = (value: unknown): string => asText(value) ?? '';
const urlOf = ({ request }: Node): URL | null => URL.parse(textOf(asNode(request).url));

function replyOf({ response }: Node): SampleRequest['replies'] {
  const { status, content } = asNode(response);
  const { text, encoding } = asNode(content);
  if (Number(status) < 200 || Number(status) > 299) return [];
  const value = tryParseWire(encoding === 'base64' ? Buffer.from(textOf(text), 'base64').toString() : textOf(text));
  return value !== undefined && typeof value === 'object' ? [value] : [];
}

/** A call of an API, and not a page, a part of one, or a browser's preflight. */
function isCall(entry: Node): boolean {
  const url = urlOf(entry);
  const method = textOf(asNode(entry.request).method).toUpperCase();
  if (!url || !/^https?:$/.test(url.protocol) || !isHttpMethod(method) || method === 'OPTIONS') return false;
  if (PAGE_FILE.test(url.pathname) || !/^(?:|xhr|fetch|document|other)$/.test(textOf(entry._resourceType)))
    return false;
  // Old services label their JSON as a page.
  return !PAGE_TYPE.test(textOf(asNode(asNode(entry.response).content).mimeType)) || replyOf(entry)?.length === 1;
}

function sampleOf(entry: Node, place: string): SampleRequest {
  const request = asNode(entry.request);
  const url = new URL(textOf(request.url));
  const { mimeType, text, params } = asNode(request.postData);
  const type = textOf(mimeType);
  const headers = asList(request.headers)
    .map(asNode)
    .map(({ name, value }): [string, string] => [textOf(name), textOf(value)])
    .filter(([name, value]) => /^[\w-]+$/.test(name) && value !== '');
  if (type && !headerOf({ headers }, 'content-type')) headers.push(['content-type', type]);
  if (asList(request.cookies).length > 0 && !headerOf({ headers }, 'cookie')) headers.push(['Cookie', 'recorded']);
  const parts = asList(params)
    .map(asNode)
    .map(({ name, value, fileName, contentType }) => ({
      name: textOf(name),
      value: textOf(value),
      isFile: fileName !== undefined || value === '(binary)',
      type: asText(contentType),
    }));
  const form = type.startsWith(FORM)
    ? String(new URLSearchParams(parts.map(({ name, value }): [string, string] => [name, value])))
    : '';
  return {
    place,
    method: textOf(request.method).toUpperCase(),
    base: url.origin,
    path: url.pathname,
    query: url.searchParams,
    headers,
    usesBasicAuth: url.username !== '',
    body: { text: textOf(text) || form, isUpload: false },
    parts: type.startsWith(MULTIPART) ? parts : [],
    origin: 'recorded',
    isExported: true,
    replies: replyOf(entry),
  };
}

/** Close to the registered domain, which is enough to tell a site from the trackers on it. */
const siteOf = (url: URL | null): string => url?.hostname.split('.').slice(-2).join('.') ?? '';

/** The host that `--target` names, or else the one with most JSON routes, where those of the page's own site go first. */
function mainHost(hosts: Map<string, SampleRequest[]>, page: URL | null, targets: readonly string[]): SampleRequest[] {
  const rank = (origin: string, samples: readonly SampleRequest[]): number[] => [
    Number(targets.some((target) => URL.parse(target)?.origin === origin)),
    Number(siteOf(URL.parse(origin)) === siteOf(page)),
    new Set(samples.filter(({ replies }) => replies?.length).map(({ method, path }) => method + path)).size,
    samples.length,
  ];
  const ranked = [...hosts].map(([origin, samples]) => ({ samples, rank: rank(origin, samples) }));
  ranked.sort((a, b) => b.rank.map((value, at) => value - (a.rank[at] ?? 0)).find(Boolean) ?? 0);
  return ranked[0]?.samples ?? [];
}

export async function draftsFromHar(file: string, targets: readonly string[]): Promise<Drafts> {
  const { entries: listed } = asNode((await readJson(file)).log);
  if (!Array.isArray(listed))
    throw new SetupError('is not a HAR file: it has no log.entries', {
      place: file,
      remedy: "Save one from the network panel of a browser's developer tools.",
    });
  const entries = listed.map(asNode);
  const calls = entries.flatMap((entry, at) => (isCall(entry) ? sampleOf(entry, `${file}, entry ${at + 1}`) : []));
  const hosts = groupBy(calls, ({ base }) => base);
  const page = entries.find(({ response }) => /html/.test(textOf(asNode(asNode(response).content).mimeType)));
  const samples = mainHost(hosts, page ? urlOf(page) : null, targets);
  if (samples.length === 0)
    throw new SetupError(`none of its ${entries.length} entries is a call of an API`, {
      place: file,
      remedy: 'Record again while you use the application, with the network panel open.',
    });
  const others = [...hosts.keys()].filter((origin) => origin !== samples[0]?.base);
  const ofPages = `${entries.length - calls.length} for pages, scripts and the like`;
  const ofHosts = `${calls.length - samples.length} for other hosts`;
  const choice =
    others.length > 0 ? ` To take one of those, pass it as --target: ${others.slice(0, 5).join(', ')}.` : '';
  const left = entries.length - samples.length;
  return {
    definitions: inferDrafts({ kind: 'a HAR file', samples }),
    notes: left > 0 ? [`Left out ${left} of ${entries.length} entries: ${ofPages}, and ${ofHosts}.${choice}`] : [],
  };
}
