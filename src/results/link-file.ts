import { pathToFileURL } from 'node:url';
import { durationToString } from '../model/duration.js';
import { codeOf, messageOf, Rpc2McpError } from '../model/errors.js';
import { NoRoomError } from '../store/store.js';
import { saveFile } from './files-folder.js';
import {
  allowDownload,
  DOWNLOADS_PATH,
  findResult,
  handleInLink,
  keepResult,
  newHandle,
  READ_RESULT,
} from './kept-results.js';
import { type Content, type ResourceContent, toBase64 } from './output.js';
import type { Recipient } from './recipient.js';

export interface LargeFile {
  bytes: Uint8Array;
  mediaType: string;
  /** The reply's `Content-Disposition`, which may name the file. */
  disposition?: string | undefined;
  maxChars: number;
  redact: readonly string[];
}

/** File systems take 255 bytes for a name, and a letter may need four. */
const MAX_NAME_LETTERS = 60;

function offeredName(disposition: string): string | undefined {
  const encoded = /filename\*\s*=\s*utf-8'[^']*'([^;\s]+)/i.exec(disposition)?.[1];
  if (encoded) return new URLSearchParams(`name=${encoded.replace(/[&+]/g, '_')}`).get('name') ?? undefined;
  const [, quoted, bare] = /filename\s*=\s*(?:"([^"]*)"|([^;\s]+))/i.exec(disposition) ?? [];
  return quoted ?? bare;
}

/** The service's own name for the file, as far as it is safe in a path, a URL and a header. Else the tool's name. */
async function nameOf(call: Recipient, { mediaType, disposition = '' }: LargeFile): Promise<string> {
  const offered = call.mask(offeredName(disposition) ?? '').replace(/^.*[/\\]/s, '');
  const safe = [...offered.replace(/[^\p{L}\p{N}._-]+/gu, '_')].slice(-MAX_NAME_LETTERS).join('');
  const name = safe.replace(/^[._-]+|\.+$/g, '');
  if (name) return name;
  const { extension } = await import('mime-types');
  return `${call.name}.${extension(mediaType) || 'bin'}`;
}

/**
 * Keeps and saves a file that no message can carry, and gives the link to it with a note. It never throws for lack of
 * a place, since the call itself has succeeded.
 */
export async function linkFile(call: Recipient, file: LargeFile): Promise<{ block: Content; note?: string }> {
  const { bytes, mediaType, maxChars, redact } = file;
  const { lifetimeMs, folder, savedBytes } = call.host.keeping;
  const downloadsUrl = call.identity.baseUrl && `${call.identity.baseUrl}${DOWNLOADS_PATH}`;
  const [handle, fileName] = [newHandle(), await nameOf(call, file)];
  const said = [`The reply is ${bytes.length} bytes of ${mediaType}, too large for a result.`];
  let uri: string | undefined;
  try {
    if (lifetimeMs > 0) {
      await keepResult(call, handle, bytes, { kind: 'binary', mediaType, maxChars, fileName, redact }, lifetimeMs);
      if (downloadsUrl) await allowDownload(call, handle, lifetimeMs);
      uri = `${downloadsUrl ?? 'rpc2mcp://results'}/${handle}/${encodeURIComponent(fileName)}`;
      const reader = call.host.canReadOn ? `${READ_RESULT} gives it in pieces, and a` : 'A';
      said.push(
        `It is kept for ${durationToString(lifetimeMs)} with handle: "${handle}".`,
        `${reader} file argument takes it as result:${handle}.`,
        ...(downloadsUrl ? [`Until then, it can be downloaded from ${uri}`] : []),
      );
    }
  } catch (error) {
    said.push(`It could not be kept: ${messageOf(error)}`);
  }
  try {
    if (folder) {
      const { path, name } = await saveFile({ folder, savedBytes }, call.identity, { handle, fileName, bytes });
      // A remote caller has no use for a path of this machine, and should not learn one.
      if (!downloadsUrl) uri = pathToFileURL(path).href;
      said.push(`It is saved${downloadsUrl ? '' : ` at ${path}`}, and a file argument takes it as file:${name}`);
    }
  } catch (error) {
    const code = error instanceof NoRoomError ? error.message : codeOf(error);
    said.push(`It could not be saved under server.files${code && ` (${code})`}.`);
  }
  if (said.length === 1) said.push('To get it, raise result.maxChars above that, or set server.files.');
  const note = said.join('\n');
  if (!uri) return { block: { type: 'text', text: note } };
  return { block: { type: 'resource_link', uri, name: fileName, mimeType: mediaType, size: bytes.length }, note };
}

/** What `resources/read` gives for a link, or `undefined` if the URI is no link to a file that this caller has. */
export async function readLink(call: Recipient, uri: string): Promise<ResourceContent | undefined> {
  const handle = handleInLink(uri);
  const kept = handle && (await findResult(call, handle));
  if (!kept) return undefined;
  const { bytes, mediaType } = kept;
  if (bytes.length > (call.request.fileBytes ?? bytes.length)) {
    throw new Rpc2McpError(`This file has ${bytes.length} bytes, and a message of that size would end the session`, {
      remedy: `Read it in pieces with ${READ_RESULT} and handle: "${handle}", or let server.files save such files.`,
    });
  }
  return { uri, mimeType: mediaType, blob: toBase64(bytes) };
}
