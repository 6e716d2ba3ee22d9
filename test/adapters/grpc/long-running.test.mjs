import { expect, test } from 'vitest';
import { grpcError, startGrpcServer, status } from '../../support/grpc-server.mjs';
import { loadService } from '../../support/grpc-service.mjs';

const protos = {
  'jobs.proto': `syntax = "proto3"; package jobs;
    import "google/longrunning/operations.proto";
    message Result { string url = 1; }
    message Percent { int32 progress_percent = 1; string status_message = 2; }
    message Work { message Count { int64 work_completed = 1; int64 work_estimated = 2; } Count progress = 1; }
    service Exports {
      rpc Start(Result) returns (google.longrunning.Operation) {
        option (google.longrunning.operation_info) = { response_type: "Result" metadata_type: "Percent" };
      }
    }`,
};

async function exports(handlers) {
  const server = await startGrpcServer({ protos, handlers });
  const service = await loadService({ target: server.target, specs: server.specs });
  return { server, service, start: service.operation('Start') };
}

test('an unfinished operation is a job with progress, and a finished one is its response', async () => {
  const polls = [
    () => ({
      name: 'op/1',
      metadata: server.pack('jobs.Work', { progress: { work_completed: 3, work_estimated: 8 } }),
    }),
    () => ({ name: 'op/1', metadata: { type_url: 'x/nobody.Knows' } }),
    () => ({ name: 'op/1', done: true, response: server.pack('jobs.Result', { url: 'here' }) }),
  ];
  const { server, service, start } = await exports({
    Start: () => ({
      name: 'op/1',
      metadata: server.pack('jobs.Percent', { progress_percent: 10, status_message: 'copying' }),
    }),
    GetOperation: () => polls.shift()(),
  });
  expect(service.operations).toEqual([start]);
  expect(start.traits.longRunning).toBe(true);
  expect(Object.keys(start.output().properties)).toEqual(['url']);
  const { job } = await service.call('Start', {});
  expect(job).toEqual({ token: 'op/1', progress: 10, total: 100, message: 'copying' });
  const poll = () => service.follow(start, job.token, service.options({ headers: { 'x-tenant': 'a' } }));
  expect((await poll()).job).toEqual({ token: 'op/1', progress: 3, total: 8 });
  expect((await poll()).job).toEqual({ token: 'op/1' });
  expect(await poll()).toEqual({
    headers: expect.any(Object),
    ok: true,
    status: 'OK',
    body: { kind: 'json', value: { url: 'here' } },
  });
  expect(server.calls[1]).toMatchObject({ request: { name: 'op/1' }, metadata: { 'x-tenant': 'a' } });
});

test('a failed job is final, and a failed poll is not', async () => {
  const { service, start } = await exports({
    GetOperation: ({ name }) => {
      if (name === 'busy') throw grpcError(status.UNAVAILABLE, 'later');
      return { name, done: true, error: { code: status.UNAVAILABLE, message: 'no disk' } };
    },
  });
  expect(await service.follow(start, 'busy', service.options())).toMatchObject({ ok: false, transient: true });
  expect(await service.follow(start, 'op/1', service.options())).toEqual({
    headers: expect.any(Object),
    ok: false,
    jobFailed: true,
    status: 'UNAVAILABLE',
    body: { kind: 'json', value: { code: 'UNAVAILABLE', message: 'no disk' } },
  });
});

test('a job is cancelled where the server offers it', async () => {
  const offering = await exports({ CancelOperation: () => ({}) });
  await offering.service.cancelJob(offering.start, 'op/1', offering.service.options());
  expect(offering.server.calls).toMatchObject([
    { path: '/google.longrunning.Operations/CancelOperation', request: { name: 'op/1' } },
  ]);
  const lacking = await exports({ Start: () => ({}) });
  await expect(lacking.service.cancelJob(lacking.start, 'op/1', lacking.service.options())).resolves.toBeUndefined();
});
