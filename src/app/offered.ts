import type { Config } from '../config/config.js';
import { SetupError } from '../model/errors.js';
import { type ServiceTool, type ServiceTools, toolsOf } from '../tools/build-tools.js';
import type { ServiceSlot } from './service-slot.js';

/** Past this many tools, comparing costs more than a needless notification does. */
const MAX_COMPARED_TOOLS = 2000;

/** What clients could see at one moment, kept to tell whether they must be told of a change. */
export interface Offered {
  settings: string;
  services: readonly (ServiceTools | undefined)[];
}

export function offeredBy(config: Config, slots: readonly ServiceSlot[]): Offered {
  const { toolsets, discovery, codeLimits, profile, server, keeping } = config;
  const sets = [...toolsets].map(([name, { allow, ...rest }]) => [name, rest, allow?.source]);
  return {
    settings: JSON.stringify([sets, discovery, codeLimits, profile, server, keeping]),
    services: slots.map(({ loaded }) => loaded?.offer),
  };
}

function appearanceOf(tool: ServiceTool): string {
  try {
    return JSON.stringify(tool.publish('portable'));
  } catch (error) {
    if (error instanceof SetupError) return '';
    throw error;
  }
}

function looksTheSame(a: ServiceTools | undefined, b: ServiceTools | undefined): boolean {
  if (a === b) return true;
  if (!a || !b || a.source.mapping.text !== b.source.mapping.text) return false;
  const [before, now] = [toolsOf(a), toolsOf(b)];
  if (before.length !== now.length || before.length > MAX_COMPARED_TOOLS) return false;
  return before.every((tool, index) => now[index] !== undefined && appearanceOf(tool) === appearanceOf(now[index]));
}

export function hasChanged(before: Offered, now: Offered): boolean {
  return (
    before.settings !== now.settings ||
    before.services.length !== now.services.length ||
    now.services.some((offer, index) => !looksTheSame(offer, before.services[index]))
  );
}
