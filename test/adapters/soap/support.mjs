import { join } from 'node:path';
import { XmlDocument, XsdValidator } from 'libxml2-wasm';
import { folderWith } from '../../support/cli.mjs';
import { load } from '../../support/spec.mjs';

export const XSD = 'http://www.w3.org/2001/XMLSchema';
export const SOAP_11 = 'http://schemas.xmlsoap.org/soap/envelope/';
export const SOAP_12 = 'http://www.w3.org/2003/05/soap-envelope';
export const ENCODING = 'http://schemas.xmlsoap.org/soap/encoding/';

export const element = (name, type = 'string', more = '') => `<element name="${name}" type="${type}" ${more}/>`;
export const optional = (name, type, more = '') => element(name, type, `minOccurs="0" ${more}`);
export const repeated = (name, type, more = '') => optional(name, type, `maxOccurs="unbounded" ${more}`);
export const sequence = (...members) => `<sequence>${members.join('')}</sequence>`;
export const complexType = (name, content, more = '') => `<complexType name="${name}" ${more}>${content}</complexType>`;
export const wrapper = (name, content = '') =>
  `<element name="${name}"><complexType>${content}</complexType></element>`;
export const extension = (name, base, content = '') =>
  complexType(name, `<complexContent><extension base="${base}">${content}</extension></complexContent>`);
export const simpleType = (name, base, facets) =>
  `<simpleType name="${name}"><restriction base="${base}">${Object.entries(facets)
    .flatMap(([facet, values]) => [values].flat().map((value) => `<${facet} value="${value}"/>`))
    .join('')}</restriction></simpleType>`;

/** In it, XML Schema's names have no prefix, and the schema's own have `t:`. */
export const schemaOf = (content, { namespace = 'urn:t', form = 'elementFormDefault="qualified"' } = {}) =>
  `<schema xmlns="${XSD}" xmlns:xsd="${XSD}" xmlns:t="urn:t" xmlns:o="urn:o" ${namespace && `targetNamespace="${namespace}"`} ${form}>${content}</schema>`;

export const definitions = (content, namespace = 'urn:t') =>
  `<w:definitions xmlns:w="http://schemas.xmlsoap.org/wsdl/" xmlns:s="http://schemas.xmlsoap.org/wsdl/soap/"
    xmlns:s12="http://schemas.xmlsoap.org/wsdl/soap12/" xmlns:xsd="${XSD}" xmlns:enc="${ENCODING}"
    xmlns:t="urn:t" xmlns:o="urn:o" targetNamespace="${namespace}">\n${content}\n</w:definitions>`;

/**
 * The messages, port type, binding and service for `{name: {input, output, inputHeaders, outputHeaders}}`. `input`
 * and `output` are parts, by default the elements NAME and NAMEResponse. `output: null` is one-way.
 */
export function portOf(
  operations,
  { name = 'Shop', style = 'document', use = 'literal', soap = 's', policy = '' } = {},
) {
  const each = (write) =>
    Object.entries(operations)
      .map(([operation, keys]) => write(operation, keys))
      .join('\n');
  const part = (element) => `<w:part name="parameters" element="t:${element}"/>`;
  const headerParts = (names = []) =>
    names.map((header) => `<w:part name="${header}Part" element="t:${header}"/>`).join('');
  const bound = (direction, message, headers = []) =>
    `<w:${direction}><${soap}:body use="${use}" namespace="urn:rpc"/>${headers
      .map((header) => `<${soap}:header message="t:${name}${message}" part="${header}Part" use="literal"/>`)
      .join('')}</w:${direction}>`;
  return `${each(
    (operation, { input = part(operation), output = part(`${operation}Response`), inputHeaders, outputHeaders }) =>
      `<w:message name="${name}${operation}In">${input}${headerParts(inputHeaders)}</w:message>
       <w:message name="${name}${operation}Out">${output ?? ''}${headerParts(outputHeaders)}</w:message>`,
  )}
  <w:portType name="${name}">${each(
    (operation, { output, about }) =>
      `<w:operation name="${operation}">${about ? `<w:documentation>${about}</w:documentation>` : ''}
        <w:input message="t:${name}${operation}In"/>${output === null ? '' : `<w:output message="t:${name}${operation}Out"/>`}
      </w:operation>`,
  )}</w:portType>
  <w:binding name="${name}Binding" type="t:${name}">${policy}
    <${soap}:binding style="${style}" transport="http://schemas.xmlsoap.org/soap/http"/>${each(
      (operation, { output, inputHeaders, outputHeaders, action = `urn:do/${operation}` }) =>
        `<w:operation name="${operation}"><${soap}:operation soapAction="${action}"/>
          ${bound('input', `${operation}In`, inputHeaders)}${output === null ? '' : bound('output', `${operation}Out`, outputHeaders)}
        </w:operation>`,
    )}</w:binding>
  <w:service name="${name}Service"><w:port name="${name}Port" binding="t:${name}Binding">
    <${soap}:address location="http://unused.invalid/${name}"/>
  </w:port></w:service>`;
}

export const wsdlOf = (schemas, operations = { run: {} }, options = {}) =>
  definitions(`${options.before ?? ''}<w:types>${schemas}</w:types>${portOf(operations, options)}`);

export const envelope = (body, { header, namespace = SOAP_11 } = {}) =>
  `<e:Envelope xmlns:e="${namespace}" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xmlns:xsd="${XSD}"
    xmlns:enc="${ENCODING}" xmlns:t="urn:t">${header ? `<e:Header>${header}</e:Header>` : ''}<e:Body>${body}</e:Body></e:Envelope>`;

export const xmlReply = (body, status = 200) => ({ status, headers: { 'content-type': 'text/xml' }, body });
export const responseOf = (content, name = 'runResponse') => envelope(`<${name} xmlns="urn:t">${content}</${name}>`);

/** The inside of a request's SOAP body. */
export const bodyIn = (text) => /<soap:Body>(.*)<\/soap:Body>/s.exec(text)[1];

/** Throws unless libxml2 finds the element in a request's body valid by `schema`. */
export function assertValid(text, schema) {
  const [schemaDocument, request] = [schema, text].map((each) => XmlDocument.fromString(each));
  const validator = XsdValidator.fromDoc(schemaDocument);
  try {
    validator.validate(request.get('/*/*[local-name()="Body"]/*'));
  } finally {
    for (const each of [validator, schemaDocument, request]) each.dispose();
  }
}

/** Loads `files`, of which the first is the WSDL, against a loopback server. The other keys are those of `load`. */
export async function loadWsdl(files, { service, answer, ...more } = {}) {
  const named = typeof files === 'string' ? { 'api.wsdl': files } : files;
  const spec = join(folderWith(named), Object.keys(named)[0]);
  let reply = responseOf('');
  const loaded = await load({
    operations: {},
    answer: answer ?? (() => (typeof reply === 'string' ? xmlReply(reply) : reply)),
    service: { spec, ...service },
    ...more,
  });
  return {
    ...loaded,
    /** The request that a call sends. */
    async request(args, context) {
      const { status, text } = await loaded.call(args, context);
      if (status !== 'ok') throw new Error(text);
      return loaded.requests.at(-1);
    },
    /** The outcome of a call that is answered with `given`. */
    answered(given, args, context) {
      reply = given;
      return loaded.call(args, context);
    },
  };
}

/** One document/literal operation, `run`, whose wrappers have this content. */
export async function loadTypes({ input = '', output = '', types = '', form, ...more }) {
  const schema = schemaOf(types + wrapper('run', input) + wrapper('runResponse', output), { form });
  const loaded = await loadWsdl(wsdlOf(schema), more);
  return {
    ...loaded,
    /** What a call puts inside the wrapper, once libxml2 has accepted it. The schema's own prefix is left out. */
    async sent(args) {
      const { text } = await loaded.request(args);
      assertValid(text, schema);
      return bodyIn(text)
        .replace(/^<[^>]+>|<\/[^>]+>$/g, '')
        .replaceAll('ns1:', '');
    },
    /** The result for a reply with this inside its wrapper. */
    read: async (content) => (await loaded.answered(responseOf(content))).json(),
  };
}
