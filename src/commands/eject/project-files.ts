import { readFileSync } from 'node:fs';
import { packageFile } from '../../model/package-file.js';
import { VERSION } from '../../model/version.js';
import type { Variables } from './values.js';

export interface ProjectPlan {
  name: string;
  variables: Variables;
  usesInt64: boolean;
}

/** Of a newly ejected project. */
export const PROJECT_VERSION = '0.1.0';

/** The releases that generated code is tested with. */
const PACKAGES = {
  dependencies: { '@modelcontextprotocol/server': '^2.6.0', rpc2mcp: `^${VERSION}`, zod: '^4.6.7' },
  devDependencies: { '@types/node': '^20.19.43', typescript: '^7.1.2' },
};

const template = (path: string): string => readFileSync(packageFile('templates', 'eject', path), 'utf8');

function variablesSection(variables: Variables): string {
  if (variables.size === 0) return '';
  const rows = [...variables].map(
    ([name, { fallback }]) => `| \`${name}\` | ${fallback === undefined ? 'yes' : 'no'} |`,
  );
  return `
## Environment

Give these to the host, or put them in \`.env\` and run \`node --env-file=.env dist/server.js\`.
\`.env.example\` lists them.

| Variable | Required |
| --- | --- |
${rows.join('\n')}
`;
}

function envExample(variables: Variables): string {
  return [...variables].map(([name, { fallback }]) => `${fallback === undefined ? '' : '# '}${name}=\n`).join('');
}

/** The files that do not depend on the tools or services. Most are copies from `templates/eject`. */
export function projectFiles({ name, variables, usesInt64 }: ProjectPlan): Record<string, string> {
  const scripts = { build: 'tsc', start: 'node dist/server.js', typecheck: 'tsc --noEmit' };
  const about = { name, version: PROJECT_VERSION, private: true, type: 'module', engines: { node: '>=20.19' } };
  const copied = ['tsconfig.json', 'src/server.ts', 'src/http.ts', ...(usesInt64 ? ['src/int64.ts'] : [])];
  return {
    'package.json': `${JSON.stringify({ ...about, scripts, ...PACKAGES }, null, 2)}\n`,
    'README.md': `# ${name}\n\n${template('README.md')}${variablesSection(variables)}`,
    '.gitignore': 'node_modules\ndist\n.env\n',
    ...(variables.size > 0 && { '.env.example': envExample(variables) }),
    ...Object.fromEntries(copied.map((path) => [path, template(path)])),
  };
}
