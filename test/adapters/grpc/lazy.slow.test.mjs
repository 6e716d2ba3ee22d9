import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, runCli } from '../../support/cli.mjs';

/** The gRPC packages that Node's module loader reports while the tools of a definition are listed. */
async function grpcPackagesLoaded(spec) {
  const { code, stderr } = await runCli(['tools', '--spec', join(ROOT, 'test/adapters/behaviour', spec)], {
    env: { NODE_DEBUG: 'esm' },
  });
  expect(code).toBe(0);
  return [...new Set(stderr.match(/(?<=node_modules\/)@(?:grpc|bufbuild)\/[\w-]+/g))];
}

test('only a protobuf service loads gRPC code', async () => {
  expect(await grpcPackagesLoaded('shop.openapi.yaml')).toEqual([]);
  expect(await grpcPackagesLoaded('shop.proto')).toContain('@bufbuild/protobuf');
});
