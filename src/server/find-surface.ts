import type { Hub, Surface } from '../calls/surface.js';
import { SetupError } from '../model/errors.js';

/** The surface of the toolset that the operator chose to serve. */
export function findSurface(gateway: Hub, toolset: string | undefined): Surface {
  const surface = gateway.surface(toolset);
  if (surface) return surface;
  const names = gateway.toolsetNames();
  throw new SetupError(`there is no toolset "${toolset}"`, {
    place: '--toolset',
    remedy: names.length > 0 ? `Choose one of: ${names.join(', ')}.` : 'Define it under `toolsets` in the config.',
  });
}
