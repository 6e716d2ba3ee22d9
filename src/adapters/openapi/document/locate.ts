import { readFileSync, statSync } from 'node:fs';
import { SetupError } from '../../../model/errors.js';
import { escapeRegExp } from '../../../model/patterns.js';
import type { Limits } from '../../../model/service-settings.js';
import { displayLocation } from '../../read-definition.js';

export function lineAt(text: string, offset: number): number {
  let line = 1;
  for (let at = text.indexOf('\n'); at !== -1 && at < offset; at = text.indexOf('\n', at + 1)) line++;
  return line;
}

export function tooDeep(place: string, { definitionDepth }: Limits): SetupError {
  return new SetupError(`the definition nests deeper than ${definitionDepth} levels`, {
    place,
    remedy: 'Raise limits.definitionDepth to read it.',
  });
}

/** Finds lines for error messages by reading the file again, so that its text need not be kept. */
export class Locator {
  #cached: WeakRef<{ text: string }> | undefined;

  constructor(readonly location: string) {}

  /** `FILE:LINE` of the last of `words`, each sought as a key or value after the one before. */
  find(...words: string[]): string {
    const text = this.#text();
    let offset = -1;
    for (const word of words) {
      const pattern = new RegExp(`(?<=["'\\s{,])${escapeRegExp(word)}(?=["':\\s,}]|$)`, 'g');
      pattern.lastIndex = offset + 1;
      offset = pattern.exec(text)?.index ?? offset;
    }
    return offset === -1 ? displayLocation(this.location) : `${this.location}:${lineAt(text, offset)}`;
  }

  #text(): string {
    let file = this.#cached?.deref();
    try {
      file ??= { text: statSync(this.location).isFile() ? readFileSync(this.location, 'utf8') : '' };
    } catch {
      // A URL, or a file that has since gone, is named without a line.
      return '';
    }
    this.#cached = new WeakRef(file);
    return file.text;
  }
}
