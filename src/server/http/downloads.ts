import type { IncomingMessage, ServerResponse } from 'node:http';
import { DOWNLOADS_PATH, findDownload, handleInLink } from '../../results/kept-results.js';
import type { Store } from '../../store/store.js';
import { Rejection } from '../messages.js';

export const isDownload = (path: string): boolean => path.startsWith(`${DOWNLOADS_PATH}/`);

/** A path for the log. Whoever has a download's handle can fetch the file. */
export const withoutHandle = (path: string): string => (isDownload(path) ? `${DOWNLOADS_PATH}/…` : path);

/** Serves a kept file to whoever has its URL. */
export async function sendDownload(
  { method }: IncomingMessage,
  response: ServerResponse,
  path: string,
  store: Store,
): Promise<void> {
  if (method !== 'GET' && method !== 'HEAD')
    throw new Rejection(405, 'Download the file with GET.', { headers: { allow: 'GET, HEAD' } });
  const handle = handleInLink(path);
  const file = handle && (await findDownload(store, handle));
  if (!file) throw new Rejection(404, 'No file is kept at this URL. It may have expired (server.keepResults).');
  const { bytes, mediaType, fileName = 'result' } = file;
  response.writeHead(200, {
    'content-type': /^[\w.+-]+\/[\w.+-]+$/.test(mediaType) ? mediaType : 'application/octet-stream',
    'content-length': bytes.length,
    // The bytes are a service's, and must never run as a page of this server.
    'content-disposition': `attachment; filename*=UTF-8''${encodeURIComponent(fileName)}`,
    'content-security-policy': 'sandbox',
    'x-content-type-options': 'nosniff',
    'cache-control': 'no-store',
  });
  response.end(method === 'GET' ? bytes : undefined);
}
