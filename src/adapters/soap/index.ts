import { unplacedKey, unplacedKeys } from '../../auth/entries.js';
import { optionsOf } from '../../model/adapter.js';
import { SetupError } from '../../model/errors.js';
import type { LoadContext, Service } from '../../model/service.js';
import type { ServiceSettings } from '../../model/service-settings.js';
import { checkHttpSettings } from '../../wire/http-target.js';
import { displayLocation } from '../read-definition.js';
import { SOAP_AUTH_KINDS, SOAP_KEYS } from './declaration.js';
import { listOperations, type SoapApi, type SoapOperation } from './operation.js';
import { SoapService } from './service.js';
import { loadDocuments } from './wsdl/load-documents.js';
import { choosePorts, listPorts } from './wsdl/ports.js';
import { Wsdl } from './wsdl/wsdl.js';
import { placeOf } from './xsd/components.js';
import { JsonSchemas } from './xsd/json-schemas.js';

/** One warning for each port and demand, however many operations share it. */
function policyWarnings(operations: readonly SoapOperation[], hasUsernameToken: boolean): string[] {
  const warnings = new Set<string>();
  for (const { port, policy } of operations) {
    const lead = `${placeOf(port.binding)}: the policy of ${port.name} asks for`;
    if (policy.unmet.length > 0) {
      warnings.add(
        `${lead} ${policy.unmet.join(' and ')}, which rpc2mcp cannot provide, so expect its calls to be refused. Choose another port with soap.port, or call it through a gateway that adds this.`,
      );
    } else if (policy.usernameToken && !hasUsernameToken) {
      const digest = policy.usernameToken === 'digest' ? ', with digest: true' : '';
      warnings.add(`${lead} a UsernameToken. Set auth.usernameToken${digest}.`);
    }
  }
  return [...warnings];
}

/** Reads WSDL 1.1. Types are read when a tool or a call first needs them. */
export async function loadSoap(settings: ServiceSettings, context: LoadContext): Promise<Service> {
  const [spec] = settings.specs;
  if (spec === undefined) {
    throw new SetupError('a SOAP service needs a definition', {
      place: settings.name,
      remedy: 'Pass --spec with its WSDL file or URL, which often ends in ?wsdl.',
    });
  }
  if (unplacedKeys(settings.authEntries).length > 0) throw unplacedKey(settings);
  const target = await checkHttpSettings(settings);
  const wsdl = new Wsdl(await loadDocuments(settings, context));
  const faults: SetupError[] = [];
  const ports = listPorts(wsdl, faults);
  faults.push(...wsdl.documents.unread.map(({ error }) => error));
  if (ports.length === 0) {
    const remedy = 'Give the WSDL that has the service and its soap:binding.';
    throw (
      faults[0] ??
      new SetupError('this WSDL has no binding for SOAP over HTTP', { place: displayLocation(spec), remedy })
    );
  }

  const { usernameToken } = optionsOf(SOAP_AUTH_KINDS, settings);
  const api: SoapApi = {
    wsdl,
    requests: new JsonSchemas(wsdl.schemas, 'request'),
    replies: new JsonSchemas(wsdl.schemas, 'reply'),
    hasUsernameToken: usernameToken !== undefined,
  };
  const warnings = faults.map(({ message }) => message);
  const chosen = choosePorts(ports, optionsOf(SOAP_KEYS, settings).soap?.port ?? [], wsdl, settings.name);
  const operations = listOperations(chosen, api, warnings);
  warnings.push(...policyWarnings(operations, api.hasUsernameToken));
  const title = chosen[0]?.declared.node.parent?.attribute('name');
  return new SoapService({ api, title, operations, warnings, target, usernameToken }, settings, context);
}
