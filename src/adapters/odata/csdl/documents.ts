import { SetupError } from '../../../model/errors.js';
import type { LoadContext } from '../../../model/service.js';
import { isUrl, type ServiceSettings } from '../../../model/service-settings.js';
import { allowedLocation, toUrl } from '../../../wire/ref-locations.js';
import { parseXml, type XmlElement, XmlSyntaxError } from '../../../wire/xml.js';
import { decodeXml } from '../../../wire/xml-text.js';
import { DefinitionSizeError, displayLocation, readDefinition } from '../../read-definition.js';

/** One `Edmx` file. */
export class CsdlDocument {
  readonly schemas: readonly XmlElement[];
  readonly #aliases = new Map<string, string>();

  constructor(
    readonly root: XmlElement,
    readonly location: string,
  ) {
    this.schemas = root.child('DataServices')?.childrenNamed('Schema') ?? [];
    const includes = root.childrenNamed('Reference').flatMap((reference) => reference.childrenNamed('Include'));
    const usings = this.schemas.flatMap((schema) => schema.childrenNamed('Using'));
    for (const { attributes } of [...includes, ...usings, ...this.schemas])
      if (attributes.Alias && attributes.Namespace) this.#aliases.set(attributes.Alias, attributes.Namespace);
  }

  /** The text with each alias replaced by its namespace, as in `self.Farm` or `self.Sell(self.Farm)/price`. */
  qualify(text: string): string {
    return text.replace(
      /(?<=^|[(,/ ])[^(),/ .]+(?=\.[^(),/ .]+(?:$|[(),/ ]))/g,
      (alias) => this.#aliases.get(alias) ?? alias,
    );
  }

  placeOf(element: XmlElement): string {
    return `${displayLocation(this.location)}:${element.line}`;
  }
}

export interface CsdlDocuments {
  /** The service's own comes first. */
  all: readonly CsdlDocument[];
  files: readonly string[];
  /** References that could not be followed, with the namespaces that they would have brought. */
  unread: readonly { namespaces: readonly string[]; error: SetupError }[];
}

const MAX_DOCUMENTS = 500;
const NAMES_A_DEFINITION = ['Type', 'BaseType', 'EntityType', 'ReturnType', 'Extends', 'Action', 'Function'];
/** Terms are known by their names, so the documents that define them are never needed. */
const VOCABULARY = /^(?:Org\.OData|com\.sap\.vocabularies)\./;

export const namespaceOf = (name: string): string => name.slice(0, Math.max(0, name.lastIndexOf('.')));
export const withoutCollection = (type: string): string => /^Collection\((.*)\)$/.exec(type)?.[1] ?? type;

function parse(bytes: Buffer, location: string, { limits }: ServiceSettings): CsdlDocument {
  const place = displayLocation(location);
  const remedy = 'Give the XML that the service returns at /$metadata.';
  const text = decodeXml(bytes);
  if (!/^\s*</.test(text)) throw new SetupError('this is not XML', { place, remedy });
  try {
    const root = parseXml(text, { maxDepth: limits.definitionDepth });
    if (root.name === 'Edmx') return new CsdlDocument(root, location);
    throw new SetupError(`its root is <${root.tag}>, and not <Edmx>`, { place, remedy });
  } catch (error) {
    if (!(error instanceof XmlSyntaxError)) throw error;
    throw new SetupError(`this is not well-formed XML: ${error.reason}`, {
      place: `${place}:${error.line}`,
      remedy: 'If the file is cut short, save it again.',
    });
  }
}

/** The namespaces whose types or operations a document uses. */
function usedNamespaces(document: CsdlDocument): Set<string> {
  const used = new Set<string>();
  const visit = ({ name, attributes, children }: XmlElement): void => {
    if (name === 'Annotations' || name === 'Annotation' || name === 'Term') return;
    for (const key of NAMES_A_DEFINITION) {
      const written = attributes[key];
      if (written) used.add(namespaceOf(document.qualify(withoutCollection(written))));
    }
    children.forEach(visit);
  };
  document.schemas.forEach(visit);
  return used;
}

const includedBy = (reference: XmlElement): string[] =>
  reference
    .childrenNamed('Include')
    .flatMap(({ attributes }) => attributes.Namespace ?? [])
    .filter((namespace) => !VOCABULARY.test(namespace));

/** Reads `specs`, and those of their references that bring types or annotations. */
export async function loadCsdl(
  specs: readonly string[],
  settings: ServiceSettings,
  context: LoadContext,
): Promise<CsdlDocuments> {
  const all: CsdlDocument[] = [];
  const unread: { namespaces: string[]; error: SetupError }[] = [];
  const tried = new Set<string>();
  let room = settings.limits.definitionBytes;
  const read = async (location: string): Promise<void> => {
    if (tried.has(location)) return;
    if (tried.add(location).size > MAX_DOCUMENTS)
      throw new DefinitionSizeError(`the definition has more than ${MAX_DOCUMENTS} documents`, {
        place: settings.name,
      });
    const found = await readDefinition(location, settings, context, room);
    room -= found.bytes.length;
    all.push(parse(found.bytes, found.location, settings));
  };
  const isDefined = (namespace: string): boolean =>
    all.some(({ schemas }) => schemas.some(({ attributes }) => attributes.Namespace === namespace));

  for (const spec of specs) await read(spec);
  // The list grows as it is walked.
  for (const document of all) {
    let used: Set<string> | undefined;
    const isUsed = (namespace: string): boolean => {
      used ??= usedNamespaces(document);
      return used.has(namespace);
    };
    for (const reference of document.root.childrenNamed('Reference')) {
      const namespaces = includedBy(reference).filter((namespace) => !isDefined(namespace) && isUsed(namespace));
      if (namespaces.length === 0 && !reference.child('IncludeAnnotations')) continue;
      const { Uri = '' } = reference.attributes;
      try {
        const url = URL.parse(Uri, toUrl(document.location).href);
        if (!url) throw new SetupError('it is not a URL');
        await read(await allowedLocation(url, specs[0] ?? '', settings.allowRefs));
      } catch (error) {
        if (!(error instanceof SetupError) || error instanceof DefinitionSizeError) throw error;
        const reason = `the reference to ${displayLocation(Uri)} was not read: ${error.reason}`;
        const place = document.placeOf(reference);
        unread.push({ namespaces, error: new SetupError(reason, { place, remedy: error.remedy }) });
      }
    }
  }
  return { all, files: all.map(({ location }) => location).filter((location) => !isUrl(location)), unread };
}
