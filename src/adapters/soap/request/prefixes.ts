import { FieldError, SetupError } from '../../../model/errors.js';
import type { FieldPath } from '../../../model/field-path.js';
import { XML_NAMESPACE, type XmlElement, type XmlName } from '../../../wire/xml.js';
import { escapeAttribute, isXmlName, XSI_NAMESPACE } from '../../../wire/xml-text.js';
import * as namespaces from '../namespaces.js';

/** Any prefix would do, but people who read a preview or a log know these. */
const CUSTOMARY = new Map([
  [XSI_NAMESPACE, 'xsi'],
  [namespaces.XSD, 'xsd'],
  [namespaces.SOAP_ENCODING, 'soapenc'],
  [namespaces.SOAP_12_ENCODING, 'enc'],
  [namespaces.ADDRESSING, 'wsa'],
]);

/** The namespaces of one request. All are declared on the envelope, and none is the default one. */
export class Prefixes {
  readonly #prefixes = new Map<string, string>();
  #count = 0;

  /** `roots` are those of the definition's documents, whose prefixes a caller may use in a name. */
  constructor(
    envelope: string,
    private readonly roots: readonly XmlElement[],
  ) {
    this.#prefixes.set(envelope, 'soap');
  }

  qualify({ namespace, name }: XmlName): string {
    if (!isXmlName(name)) {
      throw new SetupError(`the definition has the name ${JSON.stringify(name)}, which XML does not allow`, {
        remedy: 'Correct the WSDL.',
      });
    }
    if (namespace === '') return name;
    if (namespace === XML_NAMESPACE) return `xml:${name}`;
    const prefix = this.#prefixes.get(namespace) ?? CUSTOMARY.get(namespace) ?? `ns${++this.#count}`;
    this.#prefixes.set(namespace, prefix);
    return `${prefix}:${name}`;
  }

  /** For a value of the type QName: `{namespace}name`, or `prefix:name` with a prefix that the definition declares. */
  qualifyText(text: string, path: FieldPath): string {
    const [, uri, prefix, name = ''] = /^(?:\{([^{}\s]*)\}|([^:]+):)?(.*)$/s.exec(text) ?? [];
    const namespace =
      prefix === undefined ? (uri ?? '') : this.roots.map((root) => root.namespaceOf(prefix)).find(Boolean);
    if (namespace === undefined || !isXmlName(name))
      throw new FieldError(path, 'expected a name such as {urn:example}name');
    // A namespace that XML cannot carry is refused here, where its field is known.
    escapeAttribute(namespace, path);
    return this.qualify({ namespace, name });
  }

  /** The attributes that declare what has been used so far. */
  get declarations(): string {
    return [...this.#prefixes]
      .map(([namespace, prefix]) => ` xmlns:${prefix}="${escapeAttribute(namespace, [])}"`)
      .join('');
  }
}
