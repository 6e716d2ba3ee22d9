import type { XmlElement } from '../../../wire/xml.js';
import { XSD } from '../namespaces.js';
import { Components, isTrue } from '../xsd/components.js';
import { Schemas } from '../xsd/schemas.js';
import type { ComplexType } from '../xsd/types.js';

const DIFFGRAM = 'urn:schemas-microsoft-com:xml-diffgram-v1';
const MS_DATA = 'urn:schemas-microsoft-com:xml-msdata';

/** Attributes in these number the rows, and are no data. */
export const DATA_SET_NAMESPACES = [DIFFGRAM, MS_DATA];

/** A .NET DataSet or DataTable. The WSDL leaves it open, and each reply brings the schema of its tables. */
export interface DataSet {
  schemas: Schemas;
  /** It has a repeated element for each table. */
  type: ComplexType;
  rows: readonly XmlElement[];
}

/** `undefined` unless the element holds a schema and then the rows, and nothing else. */
export function findDataSet({ children }: XmlElement): DataSet | undefined {
  if (children.length !== 2) return undefined;
  const [root, diffgram] = children;
  if (root?.name !== 'schema' || root.namespace !== XSD || diffgram?.namespace !== DIFFGRAM) return undefined;
  const document = { root, location: 'the reply', namespace: root.attribute('targetNamespace') ?? '' };
  const node = root.childrenNamed('element').find((each) => isTrue(each.attribute('IsDataSet', MS_DATA)));
  const schemas = new Schemas(new Components([document], new Map()));
  const type = node && schemas.globalElement({ node, document }).type;
  // Pending changes and errors follow the rows, and would be lost.
  if (type?.kind !== 'complex' || diffgram.children.length > 1) return undefined;
  return { schemas, type, rows: diffgram.children[0]?.children ?? [] };
}
