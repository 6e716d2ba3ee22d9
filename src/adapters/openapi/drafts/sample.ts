import { readFile, stat } from 'node:fs/promises';
import { messageOf, SetupError } from '../../../model/errors.js';
import { isObject, type WireValue } from '../../../model/json.js';

const MAX_FILE_MB = 200;

export interface Part {
  name: string;
  value: string;
  isFile: boolean;
  type?: string | undefined;
}

/** One call that a curl command, a Postman request or a HAR entry shows. */
export interface SampleRequest {
  place: string;
  method: string;
  /** The origin, and any base path. It is empty if only `baseVariable` is known. */
  base: string;
  /** The variable that the file has for `base`. */
  baseVariable?: string | undefined;
  /** As written, so that placeholders such as `{id}` survive. */
  path: string;
  query: URLSearchParams;
  headers: [name: string, value: string][];
  usesBasicAuth: boolean;
  /** That of basic authentication, to keep it out of descriptions. */
  password?: string | undefined;
  /** A header or query field that holds a credential, whatever its name suggests. */
  credential?: string | undefined;
  /** `text` is absent for a body that is not known, such as one from a file. */
  body?: { text: string | undefined; isUpload: boolean } | undefined;
  parts: Part[];
  /** Typed as an example, saved by a person who tried it, or recorded from a person's session. */
  origin: 'typed' | 'saved' | 'recorded';
  /** A program wrote the file, so nobody is asked to mend it. */
  isExported?: boolean;
  summary?: string | undefined;
  description?: string | undefined;
  tags?: string[] | undefined;
  /** What the file says of parameters and form fields, by name. */
  about?: ReadonlyMap<string, string> | undefined;
  /** The bodies of successful JSON replies. */
  replies?: WireValue[] | undefined;
}

export const headerOf = ({ headers }: Pick<SampleRequest, 'headers'>, name: string): string | undefined =>
  headers.find(([other]) => other.toLowerCase() === name)?.[1];

export const isHttpMethod = (method: string): boolean =>
  /^(?:GET|PUT|POST|DELETE|OPTIONS|HEAD|PATCH|TRACE)$/.test(method);

export async function readText(file: string): Promise<string> {
  const unreadable = (error: unknown): never => {
    const reason = `cannot be read (${messageOf(error).replace(/,.*/, '')})`;
    throw new SetupError(reason, { place: file, remedy: 'Check the path.' });
  };
  if ((await stat(file).catch(unreadable)).size > MAX_FILE_MB * 1024 * 1024)
    throw new SetupError(`is larger than ${MAX_FILE_MB} MB`, { place: file, remedy: 'Keep a few calls of each kind.' });
  const bytes = await readFile(file).catch(unreadable);
  if (bytes.includes(0)) throw new SetupError('is not UTF-8 text', { place: file, remedy: 'Save it as UTF-8.' });
  return new TextDecoder().decode(bytes);
}

/** The parser's own message is not passed on, since it quotes the text, which may hold a secret. */
export async function readJson(file: string): Promise<Record<string, unknown>> {
  const text = await readText(file);
  try {
    const value: unknown = JSON.parse(text);
    return isObject(value) ? value : {};
  } catch (error) {
    const offset = /position (\d+)/.exec(messageOf(error))?.[1];
    const line = offset ? `:${text.slice(0, Number(offset)).split('\n').length}` : '';
    throw new SetupError('is not valid JSON', { place: file + line, remedy: 'Export it again, and do not edit it.' });
  }
}
