import { SetupError } from '../model/errors.js';
import { isUrl, type ServiceSettings } from '../model/service-settings.js';
import { readTls } from './tls.js';

function parseHttpTarget({ name, target }: ServiceSettings): URL | undefined {
  if (target === undefined) return undefined;
  const url = isUrl(target) ? URL.parse(target) : null;
  if (!url) {
    throw new SetupError(`the target ${JSON.stringify(target)} is not an HTTP URL`, {
      place: name,
      remedy: 'Write it like http://127.0.0.1:3000 or https://api.example.com/v2.',
    });
  }
  if (url.username || url.password) {
    throw new SetupError('the target holds a user or password', { place: name, remedy: 'Set them under auth.basic.' });
  }
  return url;
}

/** Lets a wrong `target` or `tls` stop the load of a service that is called over HTTP. Gives the target. */
export async function checkHttpSettings(settings: ServiceSettings): Promise<URL | undefined> {
  const target = parseHttpTarget(settings);
  await readTls(settings);
  return target;
}
