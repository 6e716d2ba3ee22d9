import type { Adapter, DefinitionSample, KeyFormats } from '../../model/adapter.js';
import type { Service } from '../../model/service.js';

export const SOAP_KEYS = {
  soap: {
    type: 'section',
    about: 'Settings for a WSDL.',
    keys: { port: { type: 'texts', about: 'The ports to call. Default: one for each port type, SOAP 1.1 first.' } },
  },
} as const satisfies KeyFormats;

export const SOAP_AUTH_KINDS = {
  usernameToken: {
    type: 'section',
    about: "WS-Security's UsernameToken.",
    keys: {
      user: { type: 'text', required: true },
      password: { type: 'secret', required: true },
      digest: { type: 'flag', about: 'Send a digest of the password in place of the password.' },
      timestamp: { type: 'flag', about: "Send a timestamp too. Default: where the WSDL's policy asks for one." },
    },
  },
} as const satisfies KeyFormats;

/** The namespaces of WSDL 1.1 and 2.0. The second is claimed so that the error can name it. */
const WSDL_NAMESPACE = /["']http:\/\/(?:schemas\.xmlsoap\.org\/wsdl\/|www\.w3\.org\/ns\/wsdl)["']/;
/** Room for a licence in a comment before the root. */
const SAMPLE_BYTES = 64 * 1024;

function isWsdl({ bytes }: DefinitionSample): boolean {
  // Without its zero bytes, UTF-16 reads as the ASCII that is looked for.
  const start = bytes.toString('latin1', 0, SAMPLE_BYTES).replaceAll('\0', '');
  return /^[\s\x80-\xff]*</.test(start) && WSDL_NAMESPACE.test(start);
}

export const soap = {
  name: 'soap',
  reads: 'WSDL 1.1',
  fileNames: /[.?](?:single)?wsdl(?:=[\w.]*)?$/i,
  recognises: isWsdl,
  isAttachedFile: (location) => /\.xsd$|[?@]xsd=/i.test(location),
  keys: SOAP_KEYS,
  authKinds: SOAP_AUTH_KINDS,
  checkRules: ['broken-type'],
  exampleTarget: 'http://127.0.0.1:8080/services/Orders',
  load: async (...args): Promise<Service> => (await import('./index.js')).loadSoap(...args),
} satisfies Adapter;
