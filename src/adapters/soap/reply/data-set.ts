import { type JsonObject, setOwn } from '../../../model/json.js';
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
  /** The holder of the rows as they are now. */
  current: XmlElement | undefined;
  /** The holder of changed and deleted rows as they were. */
  before: XmlElement | undefined;
  errors: XmlElement | undefined;
}

/** `undefined` unless the element holds a schema and then the rows, and nothing else. */
export function findDataSet(element: XmlElement): DataSet | undefined {
  if (!element.hasChildren) return undefined;
  const [root] = element.eachChild();
  if (root?.name !== 'schema' || root.namespace !== XSD) return undefined;
  const [, diffgram, another] = element.eachChild();
  if (diffgram?.namespace !== DIFFGRAM || another) return undefined;
  const document = { root, location: 'the reply', namespace: root.attribute('targetNamespace') ?? '' };
  const node = root.childrenNamed('element').find((each) => isTrue(each.attribute('IsDataSet', MS_DATA)));
  const schemas = new Schemas(new Components([document], new Map()));
  const type = node && schemas.globalElement({ node, document }).type;
  if (type?.kind !== 'complex') return undefined;
  const part = (name: string): XmlElement | undefined =>
    diffgram.children.find((each) => each.name === name && each.namespace === DIFFGRAM);
  const current = diffgram.children.find(({ namespace }) => namespace !== DIFFGRAM);
  return { schemas, type, current, before: part('before'), errors: part('errors') };
}

/** The place of each row in its table's list, by the row's id. */
function positionsIn(current: XmlElement | undefined): Map<string | undefined, number> {
  const counts = new Map<string, number>();
  const positions = new Map<string | undefined, number>();
  for (const row of current?.eachChild() ?? []) {
    const position = counts.get(row.name) ?? 0;
    counts.set(row.name, position + 1);
    positions.set(row.attribute('id', DIFFGRAM), position);
  }
  return positions;
}

/** What the service found wrong with rows and with their columns. `row` counts from 0, or is a nested row's id. */
export function rowErrors(errors: XmlElement, current: XmlElement | undefined): JsonObject[] {
  const positions = positionsIn(current);
  return errors.children.map((row) => {
    const id = row.attribute('id', DIFFGRAM);
    const found: JsonObject = { table: row.name, row: positions.get(id) ?? id ?? null };
    const error = row.attribute('Error', DIFFGRAM);
    if (error) found.error = error;
    const columns: JsonObject = {};
    for (const column of row.children) setOwn(columns, column.name, column.attribute('Error', DIFFGRAM) ?? '');
    if (row.hasChildren) found.columns = columns;
    return found;
  });
}
