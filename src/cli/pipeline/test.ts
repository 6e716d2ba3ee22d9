import { runTests } from '../../commands/test/index.js';
import { TEST_OUTPUTS, tally } from '../../commands/test/test-output.js';
import { print, showingProgress } from '../output.js';
import { type ProjectFlags, withProject } from '../project-flags.js';
import { interruptibly } from '../terminal.js';

export type TestFlags = ProjectFlags & { format: keyof typeof TEST_OUTPUTS; live?: boolean; yes?: boolean };

export async function test(files: readonly string[], flags: TestFlags): Promise<void> {
  await withProject(flags, { needsSecrets: flags.live ?? false, keepResultsMs: 0 }, (project) =>
    interruptibly(async (signal) => {
      const results = await showingProgress('testing', (onProgress) =>
        runTests(project, files, { ...flags, signal, onProgress }),
      );
      print(TEST_OUTPUTS[flags.format](results));
      process.exitCode = tally(results).failed > 0 || signal.aborted ? 1 : 0;
    }),
  );
}
