import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { compileExpression, type Expression } from '../../mapping/expression.js';
import type { Environment } from '../../mapping/placeholders.js';
import { YamlFile } from '../../mapping/yaml-file.js';
import { SetupError } from '../../model/errors.js';
import { type TestSection, testFormat } from './format.js';

const DEFAULT_TEST_FILE = 'rpc2mcp.test.yaml';

export interface ToolTest extends Omit<TestSection, 'sent' | 'result'> {
  name: string;
  file: string;
  /** `FILE:LINE`. */
  place: string;
  sent: readonly Expression[];
  result: readonly Expression[];
}

function defaultFile(configFile = ''): string {
  const found = [join(dirname(configFile), DEFAULT_TEST_FILE), DEFAULT_TEST_FILE].find((path) => existsSync(path));
  if (found) return found;
  throw new SetupError(`there is no ${DEFAULT_TEST_FILE} here`, {
    remedy: 'Write one with a list of `tests`, each with its tool, args, replies and result. Or name the test files.',
  });
}

function testsIn(file: YamlFile, warnings: string[]): ToolTest[] {
  return file.parse(testFormat).tests.map((test, index) => {
    if (test.fails !== undefined && test.result !== undefined)
      throw file.error(['tests', index, 'result'], 'a test has both fails and result', 'Keep one of them.');
    const expressions = (key: 'sent' | 'result'): Expression[] =>
      (test[key] ?? []).map((source, at) =>
        compileExpression(source.trim(), key, file.placeOf(['tests', index, key, at]), warnings),
      );
    return {
      ...test,
      name: test.name ?? test.tool,
      file: file.path,
      place: file.placeOf(['tests', index]),
      sent: expressions('sent'),
      result: expressions('result'),
    };
  });
}

/** Reads every file before any test runs. Without `paths`, the default file is looked for beside the config, then here. */
export async function readTests(
  paths: readonly string[],
  configFile: string | undefined,
  environment: Environment,
): Promise<{ tests: ToolTest[]; warnings: string[] }> {
  const tests: ToolTest[] = [];
  const warnings: string[] = [];
  for (const path of paths.length > 0 ? new Set(paths) : [defaultFile(configFile)])
    tests.push(...testsIn(await YamlFile.read(path, environment), warnings));
  return { tests, warnings };
}
