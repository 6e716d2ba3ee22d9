import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runCli } from '../support/cli.mjs';
import { portableFaults } from '../support/portable.mjs';
import { GOOGLE_PROTOS, serviceFiles } from './google-protos-files.mjs';

/** Every 25th file, and these for their size, recursion, streams and jobs. */
const STRIDE = 25;
const CHOSEN =
  /(?:firestore\/v1\/firestore|pubsub\/v1\/pubsub|spanner\/v1\/spanner|container\/v1\/cluster_service|privacy\/dlp\/v2\/dlp|longrunning\/operations)\.proto$/;
const OWN_TOOLS = ['describe_tool', 'wait_for_job'];

test.each(serviceFiles().filter(({ name }, i) => i % STRIDE === 0 || CHOSEN.test(name)))(
  'every method of $name is a portable tool',
  async ({ name, methods }) => {
    const { code, stdout, stderr } = await runCli([
      'tools',
      '--json',
      '--discovery',
      'list',
      '--spec',
      join(GOOGLE_PROTOS, name),
    ]);
    expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    const { tools } = JSON.parse(stdout);
    expect(tools.filter((tool) => !OWN_TOOLS.includes(tool.name))).toHaveLength(methods);
    expect(tools.flatMap(portableFaults)).toEqual([]);
  },
);
