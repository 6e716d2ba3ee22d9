import { generateKeyPairSync, sign, X509Certificate } from 'node:crypto';

/** One DER value of up to 65,535 bytes. Parts are buffers or hex. */
function der(tag, ...parts) {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part, 'hex')));
  const size = body.length;
  const length = size < 128 ? [size] : size < 256 ? [0x81, size] : [0x82, size >> 8, size & 0xff];
  return Buffer.concat([Buffer.from([tag, ...length]), body]);
}

const sequence = (...parts) => der(0x30, ...parts);
const ECDSA_WITH_SHA256 = sequence('06082a8648ce3d040302');
const COMMON_NAME = '0603550403';
const ALT_NAMES = '0603551d11';

/** A self-signed certificate for 127.0.0.1 and its key, as PEM. It is made here so that no key lies in the repository. */
export function selfSigned(commonName) {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const name = sequence(der(0x31, sequence(COMMON_NAME, der(0x0c, Buffer.from(commonName)))));
  const validity = sequence(der(0x17, Buffer.from('200101000000Z')), der(0x18, Buffer.from('99991231235959Z')));
  const extensions = der(0xa3, sequence(sequence(ALT_NAMES, der(0x04, sequence(der(0x87, '7f000001'))))));
  const spki = publicKey.export({ type: 'spki', format: 'der' });
  const signed = sequence(der(0xa0, '020102'), '020101', ECDSA_WITH_SHA256, name, validity, name, spki, extensions);
  const certificate = sequence(signed, ECDSA_WITH_SHA256, der(0x03, '00', sign('sha256', signed, privateKey)));
  return {
    cert: new X509Certificate(certificate).toString(),
    key: privateKey.export({ type: 'pkcs8', format: 'pem' }),
  };
}
