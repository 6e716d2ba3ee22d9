import { XML_NAMESPACE } from '../../../wire/xml.js';
import { ADDRESSING, ADDRESSING_2004, XOP, XSD } from '../namespaces.js';

const OTHER_ELEMENTS = '<any namespace="##other" minOccurs="0" maxOccurs="unbounded"/>';

const XMIME = `
  <attribute name="contentType" type="string"/>
  <attribute name="expectedContentTypes" type="string"/>
  ${['base64Binary', 'hexBinary']
    .map(
      (name) => `<complexType name="${name}"><simpleContent>
        <extension base="${name}"><attribute ref="own:contentType"/></extension>
      </simpleContent></complexType>`,
    )
    .join('')}`;

const ENDPOINT_REFERENCES = `
  <element name="EndpointReference" type="own:EndpointReferenceType"/>
  <complexType name="EndpointReferenceType"><sequence>
    <element name="Address" type="anyURI"/>
    <element name="ReferenceParameters" minOccurs="0" type="own:ReferenceParametersType"/>
    ${OTHER_ELEMENTS}
  </sequence></complexType>
  <complexType name="ReferenceParametersType"><sequence>${OTHER_ELEMENTS}</sequence></complexType>`;

/** What definitions use of the schemas that they import without a location, or from the web. */
const CONTENTS = new Map([
  [
    XML_NAMESPACE,
    `<attribute name="lang" type="language"/>
     <attribute name="space" type="NCName"/>
     <attribute name="base" type="anyURI"/>
     <attribute name="id" type="ID"/>
     <attributeGroup name="specialAttrs"><attribute ref="xml:lang"/></attributeGroup>`,
  ],
  // A .NET DataSet starts with its own schema, by a reference to this element.
  [XSD, '<element name="schema"/>'],
  ['http://www.w3.org/2005/05/xmlmime', XMIME],
  ['http://www.w3.org/2004/11/xmlmime', XMIME],
  [XOP, '<element name="Include"><complexType><attribute name="href" type="anyURI"/></complexType></element>'],
  ['http://ws-i.org/profiles/basic/1.1/xsd', '<simpleType name="swaRef"><restriction base="anyURI"/></simpleType>'],
  [ADDRESSING, ENDPOINT_REFERENCES],
  [ADDRESSING_2004, ENDPOINT_REFERENCES],
  [
    'http://xml.apache.org/xml-soap',
    `<complexType name="Map"><sequence>
       <element name="item" form="unqualified" minOccurs="0" maxOccurs="unbounded"><complexType><sequence>
         <element name="key" form="unqualified"/><element name="value" form="unqualified" nillable="true"/>
       </sequence></complexType></element>
     </sequence></complexType>`,
  ],
]);

/** The text of a schema that stands in for a well-known one, so that it need not be fetched. */
export function wellKnownSchema(namespace: string): string | undefined {
  const content = CONTENTS.get(namespace);
  if (content === undefined) return undefined;
  const attributes = `xmlns="${XSD}" xmlns:own="${namespace}" targetNamespace="${namespace}"`;
  return `<schema ${attributes} elementFormDefault="qualified">${content}</schema>`;
}
