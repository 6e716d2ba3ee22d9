// Reads a body back with Node's own parsers, and XML with a library that the product's encoder does not use.
import { XMLParser } from 'fast-xml-parser';
import { assertSame, Failure } from '../values.mjs';
import { assertSamePairs, asText, pairsOf } from './judge-parameters.mjs';
import { all } from './scalars.mjs';

const xmlParser = new XMLParser({
  ignoreAttributes: (name) => name.startsWith('xmlns'),
  ignoreDeclaration: true,
  attributeNamePrefix: '@',
  parseTagValue: false,
  trimValues: false,
  htmlEntities: true,
  isArray: (_name, _path, _isLeaf, isAttribute) => !isAttribute,
});

export const isFile = (parts) => all(parts, 'format').includes('binary');
const xmlOf = (parts) => Object.assign({}, ...all(parts, 'xml').reverse());

/** The tree that the parser gives for a value written by the rules of the XML Object. */
function xmlTree(value, partsByMember) {
  if (typeof value !== 'object') return String(value);
  const tree = {};
  const nameOf = ({ prefix, name }, fallback) => `${prefix ? `${prefix}:` : ''}${name ?? fallback}`;
  const append = (holder, name, member) => Object.assign(holder, { [name]: [...(holder[name] ?? []), member] });
  for (const [key, member] of Object.entries(value)) {
    const xml = xmlOf(partsByMember.get(value)[key]);
    if (xml.attribute) tree[`@${nameOf(xml, key)}`] = asText(member);
    else if (!Array.isArray(member)) append(tree, nameOf(xml, key), xmlTree(member, partsByMember));
    else {
      const holder = xml.wrapped ? {} : tree;
      for (const [index, item] of member.entries())
        append(
          holder,
          nameOf(xmlOf(partsByMember.get(member)[index]), (xml.wrapped && xml.name) || key),
          xmlTree(item, partsByMember),
        );
      if (xml.wrapped) append(tree, nameOf(xml, key), member.length > 0 ? holder : '');
    }
  }
  return Object.keys(tree).length > 0 ? tree : '';
}

function formPairs(value, encoding = {}, holdsFiles = () => false) {
  return Object.entries(value).flatMap(([name, member]) => {
    const { style, explode, allowReserved, contentType } = encoding[name] ?? {};
    if ((style ?? explode ?? allowReserved) !== undefined) return pairsOf({ name, style, explode }, member);
    if (typeof member === 'string' && !holdsFiles(name) && /^application\/json\b/.test(contentType))
      return [[name, JSON.stringify(member)]];
    return [member].flat().map((item) => [name, asText(item)]);
  });
}

async function judgeMultipart(value, encoding, partsByMember, { bytes, headers }) {
  const type = headers['content-type'].replace(/^[^;]*/, 'multipart/form-data');
  const parts = await new Response(bytes, { headers: { 'content-type': type } }).formData();
  const holdsFiles = (name) =>
    isFile([partsByMember.get(value)[name] ?? [], partsByMember.get(value[name])?.[0] ?? []].flat());
  const read = async ([name, part]) => {
    const content = Buffer.from(typeof part === 'string' ? part : await part.arrayBuffer());
    return [name, content.toString(holdsFiles(name) ? 'base64' : 'utf8')];
  };
  assertSamePairs(formPairs(value, encoding, holdsFiles), await Promise.all([...parts].map(read)), 'body');
}

function parseJson(text) {
  try {
    return JSON.parse(text);
  } catch {
    throw new Failure('A value is changed', `body: not JSON: ${JSON.stringify(text.slice(0, 80))}`);
  }
}

/** A multipart body that is declared as one bare file. */
async function onlyPart({ bytes, headers }) {
  const parts = [...(await new Response(bytes, { headers }).formData()).values()];
  assertSame(1, parts.length, 'parts');
  return Buffer.from(await parts[0].arrayBuffer());
}

export async function judgeBody({ body, request: { body: value }, partsByMember }, arrived) {
  const text = arrived.bytes.toString();
  if (value === undefined || (text === '' && JSON.stringify(value) === '{}')) return assertSame('', text, 'body');
  const essence = (type = '') => type.split(';')[0].trim().toLowerCase();
  const declared = essence(body.mediaType);
  if (/^[\w.+-]+\/[\w.+-]+$/.test(declared))
    assertSame(declared, essence(arrived.headers['content-type']), 'content type');
  switch (body.kind) {
    case 'bytes': {
      const bytes = declared === 'multipart/form-data' ? await onlyPart(arrived) : arrived.bytes;
      return assertSame(value, bytes.toString('base64'), 'body');
    }
    case 'text':
      return assertSame(String(value), text, 'body');
    case 'lines':
      return assertSame([value].flat(), text.trim().split('\n').map(parseJson), 'body');
    case 'form':
      return assertSamePairs(formPairs(value, body.encoding), new URLSearchParams(text), 'body');
    case 'multipart':
      return judgeMultipart(value, body.encoding, partsByMember, arrived);
    case 'xml':
      return assertSame([[xmlTree(value, partsByMember)]], Object.values(xmlParser.parse(text)), 'body');
    default:
      return assertSame(value, parseJson(text), 'body');
  }
}
