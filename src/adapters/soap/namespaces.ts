export const XSD = 'http://www.w3.org/2001/XMLSchema';
export const WSDL = 'http://schemas.xmlsoap.org/wsdl/';
export const SOAP_ENCODING = 'http://schemas.xmlsoap.org/soap/encoding/';
export const SOAP_12_ENCODING = 'http://www.w3.org/2003/05/soap-encoding';
export const ADDRESSING = 'http://www.w3.org/2005/08/addressing';
export const ADDRESSING_2004 = 'http://schemas.xmlsoap.org/ws/2004/08/addressing';
/** Of the attributes by which WCF writes a value once and refers to it elsewhere. */
export const WCF_SERIALIZATION = 'http://schemas.microsoft.com/2003/10/Serialization/';
export const XOP = 'http://www.w3.org/2004/08/xop/include';

const WSS = 'http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss';
export const SECURITY = `${WSS}-wssecurity-secext-1.0.xsd`;
export const SECURITY_UTILITY = `${WSS}-wssecurity-utility-1.0.xsd`;
export const USERNAME_TOKEN_PROFILE = `${WSS}-username-token-profile-1.0`;
export const MESSAGE_SECURITY = `${WSS}-soap-message-security-1.0`;

/** Stacks from before 2001 still name XML Schema's types by the namespaces of its drafts. */
export const XSD_NAMESPACES: readonly string[] = [
  XSD,
  'http://www.w3.org/2000/10/XMLSchema',
  'http://www.w3.org/1999/XMLSchema',
];
export const ENCODING_NAMESPACES: readonly string[] = [SOAP_ENCODING, SOAP_12_ENCODING];

export interface SoapVersion {
  number: '1.1' | '1.2';
  /** Of the extension elements in a WSDL. */
  binding: string;
  envelope: string;
}

/** In order of preference. */
export const SOAP_VERSIONS: readonly SoapVersion[] = [
  {
    number: '1.1',
    binding: 'http://schemas.xmlsoap.org/wsdl/soap/',
    envelope: 'http://schemas.xmlsoap.org/soap/envelope/',
  },
  {
    number: '1.2',
    binding: 'http://schemas.xmlsoap.org/wsdl/soap12/',
    envelope: 'http://www.w3.org/2003/05/soap-envelope',
  },
];
