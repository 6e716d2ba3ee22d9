import type { XmlElement } from '../../../wire/xml.js';
import { ADDRESSING, ADDRESSING_2004 } from '../namespaces.js';
import { isTrue } from '../xsd/components.js';
import type { Wsdl } from './wsdl.js';

/** What WS-Policy, and the older extension elements, ask of a request. */
export interface Policy {
  /** The namespace of the WS-Addressing headers to send. */
  addressing: string | undefined;
  usernameToken: 'plain' | 'digest' | undefined;
  needsTimestamp: boolean;
  /** What it asks for that cannot be done, in words. */
  unmet: string[];
}

const SIGNING = 'XML signatures or encryption';
const WINDOWS = 'Windows authentication';

/** By the name of the assertion. Signed and encrypted parts are absent, since TLS can be what protects them. */
const UNMET = new Map([
  ['AsymmetricBinding', SIGNING],
  ['SymmetricBinding', SIGNING],
  ['X509Token', 'an X.509 token'],
  ['SamlToken', 'a SAML token'],
  ['IssuedToken', 'a token from a security token service'],
  ['SecureConversationToken', 'WS-SecureConversation'],
  ['SecurityContextToken', 'WS-SecureConversation'],
  ['KerberosToken', 'a Kerberos token'],
  ['SpnegoContextToken', WINDOWS],
  ['NegotiateAuthentication', WINDOWS],
  ['NtlmAuthentication', WINDOWS],
  ['DigestAuthentication', 'HTTP Digest authentication'],
  ['RMAssertion', 'WS-ReliableMessaging'],
  ['BinaryEncoding', ".NET's binary encoding"],
  ['CompositeDuplex', 'replies on a second connection'],
]);
const ADDRESSING_ASSERTIONS = ['UsingAddressing', 'Addressing'];

const unmetIn = (assertions: Iterable<XmlElement>): XmlElement[] =>
  [...assertions].filter(({ name }) => UNMET.has(name));

/** What a service only offers is left out, since a header that it does not expect can get the call refused. */
function isOptional(assertion: XmlElement): boolean {
  return Object.entries(assertion.attributes).some(([name, value]) =>
    isTrue(value) ? name.endsWith(':Optional') : name.endsWith(':required'),
  );
}

/** Finds the assertions that apply. Among alternatives it takes the first that asks for the least that cannot be done. */
class AssertionFinder {
  /** A policy is entered before it is read, so one that refers to itself ends there. */
  readonly #policies = new Map<XmlElement, XmlElement[]>();

  constructor(private readonly wsdl: Wsdl) {}

  attachedTo(subject: XmlElement): XmlElement[] {
    const uris = Object.entries(subject.attributes).find(([name]) => name.endsWith(':PolicyURIs'))?.[1];
    const attached = subject.children.filter(
      ({ name }) => /^Policy(?:Reference)?$/.test(name) || ADDRESSING_ASSERTIONS.includes(name),
    );
    return [
      ...(uris?.match(/\S+/g) ?? []).flatMap((uri) => this.#named(uri)),
      ...attached.flatMap((each) => this.#read(each)),
    ];
  }

  #named(uri: string): XmlElement[] {
    const policy = this.wsdl.findPolicy(uri);
    if (policy && !this.#policies.has(policy)) {
      this.#policies.set(policy, []);
      this.#policies.set(policy, [...new Set(this.#read(policy))]);
    }
    return (policy && this.#policies.get(policy)) ?? [];
  }

  #read(node: XmlElement): XmlElement[] {
    if (isOptional(node)) return [];
    if (node.name === 'PolicyReference') return this.#named(node.attribute('URI') ?? '');
    const inner = node.children.map((child) => this.#read(child));
    if (node.name === 'ExactlyOne') return inner.toSorted((a, b) => unmetIn(a).length - unmetIn(b).length)[0] ?? [];
    return [node, ...inner.flat()];
  }
}

/** The policy of all `subjects` together: a port, its binding, and perhaps an operation and its input. */
export function policyOf(subjects: readonly (XmlElement | undefined)[], wsdl: Wsdl): Policy {
  const finder = new AssertionFinder(wsdl);
  const assertions = subjects.flatMap((subject) => (subject ? finder.attachedTo(subject) : []));
  const has = (name: string): boolean => assertions.some((assertion) => assertion.name === name);
  const addressing = assertions.find(({ name }) => ADDRESSING_ASSERTIONS.includes(name));
  const passwordForm = has('HashPassword') ? 'digest' : 'plain';
  return {
    addressing: addressing && (addressing.namespace.startsWith(ADDRESSING_2004) ? ADDRESSING_2004 : ADDRESSING),
    usernameToken: has('UsernameToken') ? passwordForm : undefined,
    needsTimestamp: has('IncludeTimestamp'),
    unmet: [...new Set(unmetIn(assertions).map(({ name }) => `${UNMET.get(name)} (${name})`))],
  };
}
