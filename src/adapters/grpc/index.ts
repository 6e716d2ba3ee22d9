import { SetupError } from '../../model/errors.js';
import type { LoadContext, Service } from '../../model/service.js';
import type { ServiceSettings } from '../../model/service-settings.js';
import { displayLocation } from '../../wire/read-definition.js';
import { readDefinitionFiles } from './read-definition-files.js';
import { readByReflection } from './reflection.js';
import { GrpcService } from './service.js';
import { Transport } from './transport.js';

export async function loadGrpc(settings: ServiceSettings, context: LoadContext): Promise<Service> {
  const transport = new Transport(settings, context);
  const [spec] = settings.specs;
  const definition =
    spec === undefined
      ? await readByReflection(transport, settings, context.signal).finally(() => transport.close())
      : await readDefinitionFiles(settings, context);
  const services = definition.services.filter(({ typeName }) => !typeName.startsWith('grpc.reflection.'));
  if (services.length === 0) {
    throw new SetupError('this definition has no gRPC service', {
      place: spec === undefined ? transport.place : displayLocation(spec),
      remedy: 'Pass the file that declares the `service` with --spec.',
    });
  }
  return new GrpcService({ ...definition, services }, transport, settings);
}
