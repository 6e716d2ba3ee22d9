// A WSDL that was saved to disk still names its imports by their URLs, while their copies lie beside it under any name.
import { readdir } from 'node:fs/promises';
import { basename, dirname, join, parse } from 'node:path';
import type { XmlElement } from '../../../wire/xml.js';

/** Browsers, wget and .NET's tools save `Orders.svc?xsd=xsd0` as `Orders.xml`, `Orders.svc@xsd=xsd0` and `Orders1.xsd`. */
const COPY_NAME = /\.(?:xsd|wsdl|xml)$|[?@_](?:xsd|wsdl)[=_]/i;
const SCHEMA_FOLDER = /^(?:xsds?|schemas?|types|imports?)$|_files$/i;

export interface Copy {
  root: XmlElement;
  location: string;
}

async function entriesOf(folder: string): Promise<string[]> {
  const names = await readdir(folder).catch(() => []);
  return names.sort().map((name) => join(folder, name));
}

/** The files beside a WSDL, and in folders for schemas there, that could be such copies. */
export async function filesBeside(wsdl: string): Promise<string[]> {
  const beside = await entriesOf(dirname(wsdl));
  const below = await Promise.all(beside.filter((path) => SCHEMA_FOLDER.test(basename(path))).map(entriesOf));
  return [...beside, ...below.flat()].filter((path) => COPY_NAME.test(basename(path)));
}

/** Whether two documents declare one thing, as those of two services or of two versions do. */
export function areRivals(copies: readonly Copy[]): boolean {
  const names = copies.flatMap(({ root }) => [
    ...new Set(
      root.children.flatMap((node) => (node.attribute('name') ? `${node.name} ${node.attribute('name')}` : [])),
    ),
  ]);
  return new Set(names).size < names.length;
}

/** Of several rivals for the import of `written`, the one of that name, or else those that are named after the WSDL. */
export function likeliest(copies: readonly Copy[], written: string, wsdl: string): readonly Copy[] {
  const letters = (name: string): string => name.toLowerCase().replace(/\.(?:xsd|wsdl|xml)$|[^a-z\d]/g, '');
  const wanted = letters(written.replace(/^.*\//, ''));
  const tests = [
    (name: string): boolean => letters(name) === wanted,
    (name: string): boolean => letters(name).startsWith(letters(parse(wsdl).name)),
  ];
  for (const test of areRivals(copies) ? tests : []) {
    const passing = copies.filter(({ location }) => test(basename(location)));
    if (passing.length > 0) return passing;
  }
  return copies;
}
