// libxml2 reads the definitions, and judges each request by the WSDL's own schemas.
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { XmlDocument } from 'libxml2-wasm';
import { assertSame, Failure } from '../values.mjs';
import { childOf, childrenOf, Documents } from './documents.mjs';
import { Generator } from './generator.mjs';

/** Debian's python3-oslo.vmware, unless WSDL_CORPUS names another folder of document/literal WSDLs. */
const FOLDER = process.env.WSDL_CORPUS ?? '/usr/lib/python3/dist-packages/oslo_vmware/wsdl';

export const filesOf = (name) => [join(FOLDER, name)];

export function definitions() {
  if (!existsSync(FOLDER)) throw new Error(`${FOLDER} is missing: run scripts/install-real.sh`);
  const hasBinding = (name) => /<(?:\w+:)?binding\s/.test(readFileSync(join(FOLDER, name), 'latin1'));
  return readdirSync(FOLDER, { recursive: true })
    .filter((name) => name.endsWith('.wsdl') && hasBinding(name))
    .sort();
}

/** A server on loopback that keeps what it is sent in `arrivals`, and accepts it without a reply. */
export async function listen() {
  const arrivals = [];
  const server = createServer(async (request, response) => {
    arrivals.push(await buffer(request));
    response.writeHead(202).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { server, arrivals, target: `http://127.0.0.1:${server.address().port}` };
}

function leavesOf(element, parentPath) {
  const path = `${parentPath}/${element.name}`;
  const children = element.find('*');
  const attributes = element.attrs.filter(({ prefix }) => prefix !== 'xsi');
  // A value of `anyType` also states a type, one of XML Schema's own.
  const subtype = /^ns\d+:(.+)/.exec(element.attr('type', 'xsi')?.value)?.[1];
  return [
    ...children.flatMap((child) => leavesOf(child, path)),
    ...(children.length === 0 && element.content !== '' ? [`${path}=${element.content}`] : []),
    ...(subtype ? [`${path}/@xsi:type=${subtype}`] : []),
    ...attributes.map(({ name, value }) => `${path}/@${name}=${value}`),
  ];
}

function countsOf(leaves) {
  const counts = {};
  for (const leaf of leaves) counts[leaf] = (counts[leaf] ?? 0) + 1;
  return counts;
}

function judge(bytes, leaves, validator) {
  const document = XmlDocument.fromBuffer(bytes);
  try {
    const element = document.get('/*/*[local-name()="Body"]/*');
    assertSame(countsOf(leaves), countsOf(leavesOf(element, '')), 'leaves');
    try {
      validator().validate(element);
    } catch (error) {
      throw new Failure('libxml2 refuses the request', error.message);
    }
  } finally {
    document.dispose();
  }
}

export function read(name) {
  const documents = new Documents(filesOf(name)[0]);
  const subtypes = Generator.subtypesIn(documents);
  let compiled;
  const validator = () => {
    compiled ??= documents.validator();
    return compiled;
  };
  const portTypes = new Set(
    documents.all('binding').flatMap((binding) => documents.follow('portType', binding, 'type') ?? []),
  );
  return [...portTypes].flatMap((portType) =>
    childrenOf(portType, 'operation').map((operation) => ({
      id: `${portType.attributes.name}/${operation.attributes.name}`,
      generate(random, fillsOptional) {
        const part = childOf(documents.follow('message', childOf(operation, 'input'), 'message'), 'part');
        const wrapper = documents.follow('element', part, 'element');
        const { given, leaves } = new Generator(documents, subtypes, random, fillsOptional).element(wrapper, '', 0);
        return {
          request: { body: given },
          objection: () => undefined,
          judge: (bytes) => judge(bytes, leaves, validator),
        };
      },
    })),
  );
}
