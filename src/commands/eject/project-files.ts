import { VERSION } from '../../model/version.js';
import { HTTP_FILE } from './http-file.js';
import type { Variables } from './values.js';

export interface ProjectPlan {
  name: string;
  variables: Variables;
  usesInt64: boolean;
  hasSpecs: boolean;
}

const json = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;

/** The releases that generated code is tested with. */
const PACKAGES = {
  dependencies: { '@modelcontextprotocol/server': '^2.6.0', rpc2mcp: `^${VERSION}`, zod: '^4.6.7' },
  devDependencies: { '@types/node': '^20.19.43', typescript: '^7.1.2' },
};

const TSCONFIG = `{
  "compilerOptions": {
    "target": "ES2023",
    "lib": ["ES2023"],
    "module": "NodeNext",
    "types": ["node"],
    "strict": true,
    "verbatimModuleSyntax": true,
    "skipLibCheck": true,
    "rootDir": "src",
    "outDir": "dist"
  },
  "include": ["src"]
}
`;

const INT64 = `import * as z from "zod";

/** A 64-bit integer. One beyond 2^53 comes as text, and goes upstream with all of its digits. */
export const int64 = () =>
  z.union([z.number(), z.string().regex(/^-?\\d+$/)]).meta({ type: "integer", format: "int64" });
`;

function variablesSection(variables: Variables): string {
  if (variables.size === 0) return '';
  const rows = [...variables].map(
    ([name, { fallback }]) => `| \`${name}\` | ${fallback === undefined ? 'yes' : 'no'} |`,
  );
  return `## Environment

Give these to the host, or put them in \`.env\` and run \`node --env-file=.env dist/server.js\`.
\`.env.example\` lists them.

| Variable | Required |
| --- | --- |
${rows.join('\n')}

`;
}

function readme({ name, variables, hasSpecs }: ProjectPlan): string {
  const specs = '| `specs/` | The definitions, by which requests are checked and put on the wire |\n';
  return `# ${name}

An MCP server on the official TypeScript SDK. \`rpc2mcp eject\` wrote its first version; nothing
regenerates it, so edit any file.

\`\`\`sh
npm install                # with rpc2mcp from a clone: npm install PATH-TO-THE-CLONE
npm run build
npm start                  # MCP on stdio
npm start -- --http 8080   # or Streamable HTTP, at http://127.0.0.1:8080/mcp
\`\`\`

An MCP host starts it with the command \`node\` and the full path of \`dist/server.js\`.

To listen beyond loopback, give \`--http HOST:PORT\` and set \`MCP_SERVER_TOKEN\`, which clients then send as a
bearer token. Give \`--allow-host NAME\` for each other name that clients or web pages reach the server by.

${variablesSection(variables)}## Files

| Path | Holds |
| --- | --- |
| \`src/tools/*.ts\` | One tool each: its Zod schema, and the code that builds its request |
| \`src/tools/index.ts\` | The list of tools that are served |
| \`src/services.ts\` | Where calls go, and how they authenticate |
| \`src/server.ts\` | The server, with progress and confirmation |
| \`src/http.ts\` | Streamable HTTP, with its checks of Host, Origin and token |
${hasSpecs ? specs : ''}
## Changing a tool

\`run\` is ordinary code. It may call several operations, or none, and returns text or an MCP result.
Whatever it throws becomes a tool error. A service's \`call\` gives a result whose \`data\` is the reply.

| From \`rpc2mcp/runtime\` | Does |
| --- | --- |
| \`ifAny(fields, constants?)\` | Leaves an object out unless one of its fields is given |
| \`merge(...parts)\`, \`omit(object, ...names)\` | Join a nested argument with flat ones |
| \`encode.base64\`, \`.json\`, \`.csv\`, \`.date\`, \`.values\` | Turn a value into the form that the service wants |
| \`env(name, fallback?)\`, \`secret(name)\` | Read the environment. A secret is masked in results and errors |

A field that is \`undefined\` is not sent. A default in \`.default()\` is sent; one in \`.meta()\` is the
service's own, and is only shown.
`;
}

function envExample(variables: Variables): string {
  return [...variables].map(([name, { fallback }]) => `${fallback === undefined ? '' : '# '}${name}=\n`).join('');
}

/** The files that are much the same in every project. */
export function projectFiles(plan: ProjectPlan): Record<string, string> {
  const { name, variables, usesInt64 } = plan;
  const scripts = { build: 'tsc', start: 'node dist/server.js', typecheck: 'tsc --noEmit' };
  const about = { name, version: '0.1.0', private: true, type: 'module', engines: { node: '>=20.19' } };
  return {
    'package.json': json({ ...about, scripts, ...PACKAGES }),
    'tsconfig.json': TSCONFIG,
    'README.md': readme(plan),
    'src/http.ts': HTTP_FILE,
    '.gitignore': 'node_modules\ndist\n.env\n',
    ...(variables.size > 0 && { '.env.example': envExample(variables) }),
    ...(usesInt64 && { 'src/int64.ts': INT64 }),
  };
}
