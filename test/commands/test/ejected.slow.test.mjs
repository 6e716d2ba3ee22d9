import { execFile } from 'node:child_process';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { folderWith, ROOT } from '../../support/cli.mjs';
import { ejectAndBuild } from '../eject/ejected.mjs';

const PROGRAM = `
import { readdirSync } from 'node:fs';
import { load } from 'rpc2mcp';

const files = readdirSync('dist/tools').filter((name) => /(?<!index)\\.js$/.test(name));
const tools = await Promise.all(files.map(async (name) => (await import(\`./dist/tools/\${name}\`)).default));
const gateway = await load({ config: '../rpc2mcp.yaml', tools, needsSecrets: false });
console.log(JSON.stringify({ tools: tools.length, results: await gateway.test() }));
process.exit();
`;

test("the demo's ejected tools pass the demo's tests with no variable set, which read the value and not its view", async () => {
  const cwd = folderWith();
  cpSync(join(ROOT, 'examples/demo'), cwd, { recursive: true });
  const mapping = join(cwd, 'warehouse.mapping.yaml');
  const withView = readFileSync(mapping, 'utf8').replace(/^( +)select: "\[-1\].*$/m, '$&\n$1view: sku');
  expect(withView).toContain('view: sku');
  writeFileSync(mapping, withView);
  const { folder } = await ejectAndBuild([], { cwd });
  writeFileSync(join(folder, 'run.mjs'), PROGRAM);
  const { stdout } = await promisify(execFile)(process.execPath, ['run.mjs'], { cwd: folder, env: {} });
  const { tools, results } = JSON.parse(stdout);
  expect(results.flatMap(({ messages }) => messages)).toEqual([]);
  expect([tools, results.length]).toEqual([8, 8]);
});
