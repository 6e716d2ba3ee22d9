import { SetupError } from '../../../model/errors.js';
import type { XmlElement } from '../../../wire/xml.js';
import { SOAP_12_ENCODING, SOAP_ENCODING, type SoapVersion } from '../namespaces.js';
import { documentationOf, nameOf, placeOf, type SchemaNode } from '../xsd/components.js';
import {
  ANY_NUMBER,
  ANY_TYPE,
  type ComplexType,
  type ElementDeclaration,
  ONCE,
  type Particle,
  typeHolding,
} from '../xsd/types.js';
import { extensionOf, type Wsdl, wsdlChildren } from './wsdl.js';

/** What goes inside an envelope, in one direction of an operation. */
export interface Message {
  /** The element whose children are the fields. It is a group where the parts stand in the SOAP body themselves. */
  wrapper: ElementDeclaration & { type: ComplexType };
  isRpc: boolean;
  headers: readonly ElementDeclaration[];
  /** The namespace of its SOAP encoding. Absent for literal use. */
  encoding: string | undefined;
  /** Parts that travel as MIME attachments. */
  attachedParts: readonly string[];
}

export interface MessageSource {
  /** The `input` or `output` of the port type's operation, and that of the binding's. */
  abstract: SchemaNode;
  bound: XmlElement | undefined;
  version: SoapVersion;
  /** For the rpc style, the name of the element around the parts. */
  rpcName: string | undefined;
}

/** A wrapper that is declared without a type may hold anything, and usually holds nothing. */
const OPEN_TYPE = typeHolding([{ kind: 'wildcard', usualNamespace: '', ...ANY_NUMBER }]);

const once = (element: ElementDeclaration): Particle => ({ kind: 'element', element, ...ONCE });

function partElement(part: SchemaNode, { schemas }: Wsdl, namespace = ''): ElementDeclaration {
  const { name } = nameOf(part);
  const written = part.node.attribute('element');
  if (written === undefined) {
    return {
      namespace,
      name,
      type: schemas.typeOf(part, 'type') ?? ANY_TYPE,
      documentation: documentationOf(part.node),
    };
  }
  const element = schemas.globalElement(schemas.components.follow('element', written, part));
  return { ...element, alias: name === element.name ? undefined : name };
}

/** SOAP encoding lets any part be nil, though a WSDL has no way to say so. */
const asEncoded = (part: ElementDeclaration): ElementDeclaration => ({ ...part, isNillable: true, isDemanded: true });

function readHeader(header: SchemaNode, wsdl: Wsdl): { part: XmlElement; element: ElementDeclaration } {
  const name = header.node.attribute('part');
  const message = wsdl.follow('message', 'message', header);
  const part = wsdlChildren(message, 'part').find((each) => nameOf(each).name === name);
  if (part) return { part: part.node, element: partElement(part, wsdl, header.node.attribute('namespace')) };
  throw new SetupError(`a header names the part ${name}, which the message ${nameOf(message).name} lacks`, {
    place: placeOf(header),
    remedy: 'Correct the name.',
  });
}

function documentWrapper(parts: readonly ElementDeclaration[]): Message['wrapper'] {
  const [only, second] = parts;
  if (only && !second) {
    const { type } = only;
    if (type.kind === 'complex') return { ...only, type };
    if (type.kind === 'any') return { ...only, type: OPEN_TYPE };
  }
  return { namespace: '', name: 'Body', isGroup: true, type: typeHolding(parts.map(once)) };
}

/** Throws a `SetupError` for a message whose parts or elements are missing. */
export function readMessage({ abstract, bound, version, rpcName }: MessageSource, wsdl: Wsdl): Message {
  const { document } = abstract;
  const mimeParts = bound?.child('multipartRelated')?.children ?? [];
  const holders = [bound, ...mimeParts].filter((holder) => holder !== undefined);
  const body = holders.map((holder) => extensionOf(holder, 'body', version.binding)).find(Boolean);
  const headers = holders
    .flatMap((holder) => holder.childrenNamed('header'))
    .map((node) => readHeader({ node, document }, wsdl));
  const attachedParts = mimeParts.flatMap((part) => part.child('content')?.attribute('part') ?? []);

  const isEncoded = body?.attribute('use') === 'encoded';
  const listed = body?.attribute('parts')?.trim().split(/\s+/);
  const isInBody = (part: SchemaNode): boolean => {
    const { name } = nameOf(part);
    return (
      listed?.includes(name) ?? (!attachedParts.includes(name) && !headers.some((header) => header.part === part.node))
    );
  };
  const parts = wsdlChildren(wsdl.follow('message', 'message', abstract), 'part')
    .filter(isInBody)
    .map((part) => partElement(part, wsdl))
    .map((part) => (isEncoded && !part.isNillable ? asEncoded(part) : part));

  const style = body?.attribute('encodingStyle')?.includes(SOAP_12_ENCODING) ? SOAP_12_ENCODING : SOAP_ENCODING;
  const namespace = body?.attribute('namespace') ?? document.namespace;
  return {
    wrapper:
      rpcName === undefined ? documentWrapper(parts) : { namespace, name: rpcName, type: typeHolding(parts.map(once)) },
    isRpc: rpcName !== undefined,
    headers: headers.map(({ element }) => element),
    encoding: isEncoded ? style : undefined,
    attachedParts,
  };
}

/** The headers of a message as the fields of one type. Each is optional, as services list many that few calls need. */
export function headerType(headers: readonly ElementDeclaration[]): ComplexType {
  return typeHolding(headers.map((element) => ({ kind: 'element', element, min: 0, max: 1 })));
}
