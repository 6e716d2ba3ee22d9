import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Config, ServiceConfig } from '../../config/config.js';
import type { Json } from '../../model/json.js';
import type { YamlEntry } from '../merge-yaml.js';
import type { FileEdit } from './proposal.js';

/** Where the proposals for one service go. */
export class ServiceFiles {
  constructor(
    private readonly config: Config,
    private readonly service: ServiceConfig,
  ) {}

  inConfig(key: string, value: Json, isItem = false): FileEdit {
    return {
      path: this.config.file,
      entries: [{ keys: ['services', this.service.settings.name, key], value, isItem }],
    };
  }

  /** A service without a mapping gets one. */
  inMapping(entries: YamlEntry[]): FileEdit[] {
    const { mappingFile } = this.service;
    if (mappingFile || !this.config.file) return [{ path: mappingFile, entries }];
    const { name, path } = this.#newFile('.mapping.yaml');
    return [{ path, start: 'version: 1\n', entries }, this.inConfig('mapping', name)];
  }

  /** A file that the config lists under `key`. The one from an earlier run is added to. */
  inListedFile(key: string, suffix: string, start: string, entries: YamlEntry[]): FileEdit[] {
    const listed = this.service.optionPaths.find((path) => path.endsWith(suffix));
    if (listed) return [{ path: listed, entries }];
    if (!this.config.file) return [];
    const { name, path } = this.#newFile(suffix);
    return [{ path, start, entries }, this.inConfig(key, name, true)];
  }

  /** Beside the config, under a name that no file has. */
  #newFile(suffix: string): { name: string; path: string } {
    const stem = this.service.settings.name.replace(/[^\w-]+/g, '_');
    for (let count = 1; ; count++) {
      const name = `${stem}${count > 1 ? `-${count}` : ''}${suffix}`;
      const path = join(dirname(this.config.file ?? ''), name);
      if (!existsSync(path)) return { name, path };
    }
  }
}
