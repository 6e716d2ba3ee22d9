import { SetupError } from '../../../model/errors.js';
import { suggest } from '../../../model/suggest.js';
import { SOAP_VERSIONS, type SoapVersion } from '../namespaces.js';
import { nameOf, placeOf, type SchemaNode } from '../xsd/components.js';
import { policyOf } from './policy.js';
import { extensionOf, type Wsdl, wsdlChildren } from './wsdl.js';

/** A SOAP binding, with its address where a service gives one. */
export interface Port {
  /** The binding's name, where no service has a port for it. */
  name: string;
  declared: SchemaNode;
  binding: SchemaNode;
  portType: SchemaNode;
  version: SoapVersion;
  address: string | undefined;
}

/** `undefined` for a binding of anything but SOAP over HTTP, such as ASP.NET's plain GET or WCF's TCP. */
function readPort(declared: SchemaNode, binding: SchemaNode, wsdl: Wsdl): Port | undefined {
  for (const version of SOAP_VERSIONS) {
    const extension = extensionOf(binding.node, 'binding', version.binding);
    if (!extension || !/\/http\/?$/i.test(extension.attribute('transport')?.trim() ?? '/http')) continue;
    const address = declared.node.child('address')?.attribute('location')?.trim();
    const portType = wsdl.follow('portType', 'type', binding);
    return { name: nameOf(declared).name, declared, binding, portType, version, address };
  }
  return undefined;
}

/** A port that cannot be read adds to `faults`, and the others stay. */
export function listPorts(wsdl: Wsdl, faults: SetupError[]): Port[] {
  const ports: Port[] = [];
  const bound = new Set<SchemaNode['node']>();
  const add = (declared: SchemaNode): void => {
    try {
      const binding = declared.node.name === 'port' ? wsdl.follow('binding', 'binding', declared) : declared;
      bound.add(binding.node);
      const port = readPort(declared, binding, wsdl);
      if (port) ports.push(port);
    } catch (error) {
      if (!(error instanceof SetupError)) throw error;
      faults.push(new SetupError(`${nameOf(declared).name} is left out: ${error.reason}`, error));
    }
  };
  for (const service of wsdl.all('service')) for (const port of wsdlChildren(service, 'port')) add(port);
  // Standards such as ONVIF publish bindings alone, and each device has an address of its own.
  for (const binding of wsdl.all('binding')) if (!bound.has(binding.node)) add(binding);
  return ports;
}

/** Lower is better: a port with an address, then one whose policy can be met, then SOAP 1.1. */
function rankOf({ address, declared, binding, version }: Port, wsdl: Wsdl): number {
  const isMet = policyOf([declared.node, binding.node], wsdl).unmet.length === 0;
  return (address === undefined ? 4 : 0) + (isMet ? 0 : 2) + SOAP_VERSIONS.indexOf(version);
}

function portNamed(name: string, ports: readonly Port[], place: string): Port {
  const serviceOf = ({ declared }: Port): string | undefined => declared.node.parent?.attribute('name');
  const port = ports.find((each) => each.name === name || `${serviceOf(each)}/${each.name}` === name);
  if (port) return port;
  const names = [...new Set(ports.map((each) => each.name))];
  throw new SetupError(`soap.port names ${name}, and the WSDL has no such SOAP port`, {
    place,
    remedy: suggest(name, names),
  });
}

/** The ports that `wanted` names, or else the best one of each port type. */
export function choosePorts(ports: readonly Port[], wanted: readonly string[], wsdl: Wsdl, place: string): Port[] {
  const candidates =
    wanted.length > 0
      ? wanted.map((name) => portNamed(name, ports, place))
      : ports.toSorted((a, b) => rankOf(a, wsdl) - rankOf(b, wsdl));
  const chosen = new Map<SchemaNode['node'], Port>();
  for (const port of candidates) {
    const rival = chosen.get(port.portType.node);
    if (!rival) chosen.set(port.portType.node, port);
    else if (wanted.length > 0 && rival !== port) {
      throw new SetupError(`soap.port names ${rival.name} and ${port.name}, which offer the same operations`, {
        place: placeOf(port.declared),
        remedy: 'Keep one of them, or make each a service of its own.',
      });
    }
  }
  return ports.filter((port) => chosen.get(port.portType.node) === port);
}
