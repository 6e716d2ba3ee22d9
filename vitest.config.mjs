import { mkdtempSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { defineConfig } from 'vitest/config';

// The embedded store keeps files, which must not land in the home of whoever runs the tests.
process.env.XDG_STATE_HOME = mkdtempSync(join(tmpdir(), 'rpc2mcp-state-'));

export default defineConfig({
  test: {
    // Most tests wait for a process to start, so even a small machine keeps two busy.
    maxWorkers: Math.max(2, availableParallelism() - 1),
    projects: [
      {
        test: {
          name: 'default',
          include: ['test/**/*.test.{ts,mjs}'],
          exclude: ['test/real/**', 'test/**/*.slow.test.mjs'],
          // Loading the source anew for each file would take longer than most files do.
          isolate: false,
          unstubEnvs: true,
          unstubGlobals: true,
          restoreMocks: true,
          testTimeout: 60_000,
          hookTimeout: 60_000,
        },
      },
      {
        test: {
          name: 'slow',
          include: ['test/**/*.slow.test.mjs', 'test/adapters/behaviour/*.test.mjs'],
          exclude: ['test/real/**'],
          env: { RPC2MCP_ALL_ADAPTERS: '1' },
          testTimeout: 60_000,
          hookTimeout: 60_000,
        },
      },
      {
        test: {
          name: 'real',
          include: ['test/real/*.test.{ts,mjs}'],
          testTimeout: 300_000,
          hookTimeout: 300_000,
          fileParallelism: false,
        },
      },
      {
        test: {
          // These run in a network of their own: see test/real/dubbo/loopback-only.sh.
          name: 'dubbo',
          include: ['test/real/dubbo/*.test.mjs'],
          testTimeout: 300_000,
          hookTimeout: 300_000,
          fileParallelism: false,
        },
      },
    ],
  },
});
