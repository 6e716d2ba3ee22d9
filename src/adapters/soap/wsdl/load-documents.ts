import { basename } from 'node:path';
import { pathToFileURL } from 'node:url';
import { SetupError } from '../../../model/errors.js';
import type { LoadContext } from '../../../model/service.js';
import { isUrl, type ServiceSettings } from '../../../model/service-settings.js';
import { allowedLocation, toUrl } from '../../../wire/ref-locations.js';
import { parseXml, XML_NAMESPACE, XmlDepthError, type XmlElement, XmlSyntaxError } from '../../../wire/xml.js';
import { decodeXml } from '../../../wire/xml-text.js';
import { DefinitionSizeError, displayLocation, readDefinition } from '../../read-definition.js';
import { ENCODING_NAMESPACES, SOAP_VERSIONS, WSDL, XSD_NAMESPACES } from '../namespaces.js';
import type { SchemaDocument } from '../xsd/components.js';
import { wellKnownSchema } from '../xsd/well-known-schemas.js';
import { areRivals, filesBeside, likeliest } from './saved-copies.js';

export interface WsdlDocuments {
  wsdls: SchemaDocument[];
  schemas: SchemaDocument[];
  files: string[];
  /** Imports that could not be read, each with the namespace that it should have brought. */
  unread: { namespace: string; error: SetupError }[];
}

interface Source {
  root: XmlElement;
  /** Where it was found, after any redirects. */
  location: string;
}

interface Import {
  node: XmlElement;
  from: Source;
  written: string;
  namespace: string;
}

/** A server could name new imports for ever. The largest real definitions have a few thousand files. */
const MAX_DOCUMENTS = 20_000;
const WSDL_2 = 'http://www.w3.org/ns/wsdl';
/** All that a definition can use of these is built in. */
const NEVER_READ = new Set([
  XML_NAMESPACE,
  WSDL,
  ...XSD_NAMESPACES,
  ...ENCODING_NAMESPACES,
  ...SOAP_VERSIONS.map(({ envelope }) => envelope),
]);

const isWsdl = ({ name, namespace }: XmlElement): boolean => name === 'definitions' && namespace === WSDL;
const isSchema = ({ name, namespace }: XmlElement): boolean => name === 'schema' && XSD_NAMESPACES.includes(namespace);

/** A query may hold a secret, but these few words are all that tells a service's documents apart. */
function shownLocation(location: string): string {
  const query = isUrl(location) ? /\?(?:wsdl|xsd)(?:=[\w.]+)?$/i.exec(location)?.[0] : undefined;
  return displayLocation(location) + (query ?? '');
}

function parseDocument(bytes: Buffer, location: string, { limits }: ServiceSettings): XmlElement {
  const text = decodeXml(bytes);
  const place = shownLocation(location);
  if (text.trim() === '')
    throw new SetupError('this is empty', { place, remedy: 'Get the WSDL from the service again.' });
  if (/^\s*(?:<(?:\?xml|!--)[^>]*>\s*){0,9}<(?:!doctype\s+html|html|head|body|h1)\b/i.test(text)) {
    throw new SetupError('this is an HTML page, not a WSDL', {
      place,
      remedy:
        'Give the address of the WSDL itself, which often ends in ?wsdl. If it is behind a sign-in, set specHeaders.',
    });
  }
  // An entity stays as it is written, and in a name or a namespace that would make every reference to it fail.
  const entity =
    text.includes('<!ENTITY') && /(?:xmlns[\w:]{0,40}|[nN]amespace|type)=["'](&(?!amp;)[\w.-]{1,40};)/.exec(text)?.[1];
  if (entity) {
    throw new SetupError(`it uses ${entity} from its DTD, and no DTD is ever read`, {
      place,
      remedy: 'Write the entities out, as `xmllint --noent` does.',
    });
  }
  try {
    return parseXml(text, { maxDepth: limits.definitionDepth });
  } catch (error) {
    if (!(error instanceof XmlSyntaxError)) throw error;
    const isTooDeep = error instanceof XmlDepthError;
    throw new SetupError(isTooDeep ? error.reason : `this is not well-formed XML: ${error.reason}`, {
      place: `${place}:${error.line}`,
      remedy: isTooDeep
        ? 'Raise limits.definitionDepth to read it.'
        : 'Correct it, or get the WSDL from the service again.',
    });
  }
}

function notWsdl({ root, location }: Source): SetupError {
  const place = shownLocation(location);
  if (root.namespace === WSDL_2) {
    return new SetupError('this is WSDL 2.0, and only WSDL 1.1 can be read', {
      place,
      remedy: 'Give the WSDL 1.1 form, which most stacks serve at ?wsdl.',
    });
  }
  const what = isSchema(root) ? 'an XML Schema' : `an XML document whose root is ${root.tag}`;
  return new SetupError(`this is ${what}, not a WSDL`, {
    place,
    remedy: `Give the document whose root is definitions, in the namespace ${WSDL}.`,
  });
}

class DocumentLoader {
  readonly documents: WsdlDocuments = { wsdls: [], schemas: [], files: [], unread: [] };
  readonly #sources = new Map<string, Source>();
  /** For each root, the namespaces that it has been added under. */
  readonly #added = new Map<XmlElement, Set<string>>();
  /** The documents in `spec`, by how it names them. */
  readonly #listed = new Map<string, Source>();
  #imports: Import[] = [];
  #bytesLeft: number;

  constructor(
    private readonly settings: ServiceSettings,
    private readonly context: LoadContext,
  ) {
    this.#bytesLeft = settings.limits.definitionBytes;
  }

  async load(specs: readonly string[]): Promise<void> {
    for (const spec of specs) this.#listed.set(spec, await this.#read(spec));
    const hasWsdl = [...this.#listed.values()].some(({ root }) => isWsdl(root));
    for (const [spec, source] of this.#listed) {
      if (!isWsdl(source.root) && !(hasWsdl && isSchema(source.root))) throw notWsdl(source);
      await this.#loadImports(spec, source);
    }
  }

  async #loadImports(spec: string, source: Source): Promise<void> {
    this.#imports = [];
    this.#add(source.root, source);
    const allowed = isUrl(spec) ? [source.location, ...this.settings.allowRefs] : this.settings.allowRefs;
    // The loop also visits the imports that are found on the way.
    for (const each of this.#imports) await this.#follow(each, spec, (url) => allowedLocation(url, spec, allowed));
  }

  async #follow(wanted: Import, spec: string, check: (url: URL) => Promise<string>): Promise<void> {
    const { node, from, written, namespace } = wanted;
    const url = URL.parse(written, toUrl(from.location).href);
    try {
      if (!url) throw new SetupError('it is neither a path nor a URL', { remedy: 'Correct it.' });
      const location = await check(url);
      const source = await this.#read(location);
      if (source.location !== location) await check(toUrl(source.location));
      if (!isWsdl(source.root) && !isSchema(source.root)) {
        throw new SetupError('it is neither a WSDL nor an XML Schema', { remedy: 'Correct the location.' });
      }
      this.#add(source.root, source, node.name === 'import' ? '' : namespace);
    } catch (error) {
      if (!(error instanceof SetupError) || error instanceof DefinitionSizeError) throw error;
      if (node.name === 'import' && this.#hasStandIn(namespace, node, from)) return;
      const copies = isUrl(spec) ? [] : likeliest(await this.#copiesFor(wanted, spec, check), written, spec);
      if (copies.length > 0 && !areRivals(copies)) {
        for (const copy of copies) {
          this.#watch(copy.location);
          this.#add(copy.root, copy);
        }
        return;
      }
      const isElsewhere = node.name === 'import' && isUrl(written);
      const rivals = copies.map(({ location }) => basename(location)).join(' and ');
      const useCopy = rivals ? `Or list the right one of ${rivals} in spec.` : 'Or save a copy of it beside the WSDL.';
      const line = /:\d+$/.exec(error.place ?? '')?.[0] ?? '';
      const unread = new SetupError(`${shownLocation(written)}${line} cannot be imported: ${error.reason}`, {
        place: `${shownLocation(from.location)}:${node.line}`,
        remedy: [error.remedy, isElsewhere && (isUrl(spec) ? 'Or list a copy of it in spec.' : useCopy)]
          .filter(Boolean)
          .join(' '),
      });
      this.documents.unread.push({ namespace, error: unread });
    }
  }

  /** An import that cannot be read is not missed if its schema is well known, or `spec` lists a copy of it. */
  #hasStandIn(namespace: string, node: XmlElement, from: Source): boolean {
    const isCopy = ({ root }: Source): boolean =>
      root !== from.root && root.name === node.parent?.name && (root.attribute('targetNamespace') ?? '') === namespace;
    return wellKnownSchema(namespace) !== undefined || [...this.#listed.values()].some(isCopy);
  }

  /** The files beside a saved WSDL that have the namespace and the kind of an import. */
  async #copiesFor(
    { node, from, written, namespace }: Import,
    spec: string,
    check: (url: URL) => Promise<string>,
  ): Promise<Source[]> {
    const copies: Source[] = [];
    for (const file of await filesBeside(spec)) {
      // Other files of that folder may be anything, so one that cannot be read is no fault.
      const source = await check(pathToFileURL(file))
        .then((location) => this.#read(location, false))
        .catch(() => undefined);
      if (!source || source.root === from.root || [...this.#listed.values()].includes(source)) continue;
      const { root } = source;
      const isOfKind =
        node.parent?.name === 'schema' ? isSchema(root) : isWsdl(root) || (isSchema(root) && /xsd/i.test(written));
      // An include adds to its own namespace, so a document that is already there is not what it wants.
      const isNew = node.name === 'import' || !this.#added.has(root);
      if (isOfKind && isNew && (root.attribute('targetNamespace') ?? '') === namespace) copies.push(source);
    }
    return copies;
  }

  #watch(location: string): void {
    if (!isUrl(location) && !this.documents.files.includes(location)) this.documents.files.push(location);
  }

  async #read(location: string, isPart = true): Promise<Source> {
    if (isPart) this.#watch(location);
    const href = isUrl(location) ? location : pathToFileURL(location).href;
    const known = this.#sources.get(href);
    if (known) return known;
    if (this.#sources.size >= MAX_DOCUMENTS) {
      throw new DefinitionSizeError(`the definition has more than ${MAX_DOCUMENTS} documents`, {
        place: shownLocation(location),
        remedy: 'Give a WSDL that imports less.',
      });
    }
    const found = await readDefinition(location, this.settings, this.context, this.#bytesLeft);
    this.#bytesLeft -= found.bytes.length;
    const source = { root: parseDocument(found.bytes, found.location, this.settings), location: found.location };
    this.#sources.set(href, source);
    return source;
  }

  /** `root` is a WSDL or a schema. One without a target namespace takes `adopted`. */
  #add(root: XmlElement, source: Source, adopted = ''): void {
    const namespace = root.attribute('targetNamespace') ?? adopted;
    const added = this.#added.get(root) ?? new Set();
    if (added.has(namespace)) return;
    this.#added.set(root, added.add(namespace));
    const document = { root, namespace, location: shownLocation(source.location) };
    this.documents[isWsdl(root) ? 'wsdls' : 'schemas'].push(document);
    for (const node of root.children) {
      if (node.name === 'types') for (const schema of node.children.filter(isSchema)) this.#add(schema, source);
      if (node.name !== 'import' && node.name !== 'include' && node.name !== 'redefine') continue;
      const written = (node.attribute('schemaLocation') ?? node.attribute('location'))?.trim();
      const wanted = node.name === 'import' ? (node.attribute('namespace') ?? '') : namespace;
      if (written && !NEVER_READ.has(wanted)) this.#imports.push({ node, from: source, written, namespace: wanted });
    }
  }
}

/** Reads each WSDL of a service with all that it imports. An import that fails is recorded, and the rest stays. */
export async function loadDocuments(settings: ServiceSettings, context: LoadContext): Promise<WsdlDocuments> {
  const loader = new DocumentLoader(settings, context);
  await loader.load(settings.specs);
  return loader.documents;
}
