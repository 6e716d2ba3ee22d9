// A jar beside an OpenAPI definition of the same operations, and Dubbo2 and Triple calls beside gRPC calls of the same order.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { StdioClient } from '../support/clients.mjs';
import { atLeast, atMost, interleaved, ratioRow, table } from '../support/figures.mjs';
import { withFolder } from '../support/paths.mjs';
import { startServer, using } from '../support/program.mjs';
import { placeOrders } from './grpc.mjs';
import { script, serve } from './load.mjs';

const SERVICES = 100;
const METHODS_EACH = 20;
const FIELDS = ['name', 'owner', 'region', 'note', 'channel', 'state', 'label', 'source'];

const range = (count) => Array.from({ length: count }, (_, index) => index);

/** Writes Java sources, and gives an API jar and a sources jar of them. */
function buildJars(folder, name, sources) {
  const [from, classes] = ['sources', 'classes'].map((kind) => join(folder, `${name}-${kind}`));
  mkdirSync(from);
  for (const [file, text] of Object.entries(sources))
    writeFileSync(join(from, `${file}.java`), `package shop;\n${text}`);
  execFileSync('javac', ['-d', classes, ...Object.keys(sources).map((file) => `${file}.java`)], { cwd: from });
  return [classes, from].map((content) => {
    execFileSync('jar', ['--create', '--file', `${content}.jar`, '-C', content, '.']);
    return `${content}.jar`;
  });
}

/** Each method has a request class of its own, and answers in a shared envelope. */
function largeApi(folder) {
  const sources = {
    Line: 'public class Line { String sku; int quantity; }',
    Result: 'public class Result<T> { boolean success; String message; T data; }',
  };
  const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
  const object = (properties) => ({ type: 'object', properties });
  const json = (schema) => ({ content: { 'application/json': { schema } } });
  const schemas = { Line: object({ sku: { type: 'string' }, quantity: { type: 'integer' } }) };
  const paths = {};
  for (const service of range(SERVICES)) {
    const methods = range(METHODS_EACH).map((method) => {
      const [request, about] = [`Request${service}x${method}`, `Create a record of kind ${service}.${method}`];
      const fields = FIELDS.map((field) => [field, `The ${field} of the record.`]);
      const declared = fields.map(([field, description]) => `/** ${description} */ private String ${field};`);
      const accessors = FIELDS.map((field) => {
        const suffix = field[0].toUpperCase() + field.slice(1);
        return `public String get${suffix}() { return ${field}; } public void set${suffix}(String value) { ${field} = value; }`;
      });
      sources[request] =
        `public class ${request} {\n${[...declared, ...accessors].join('\n')}\njava.util.List<Line> lines; }`;
      const described = fields.map(([field, description]) => [field, { type: 'string', description }]);
      schemas[request] = object({ ...Object.fromEntries(described), lines: { type: 'array', items: ref('Line') } });
      const reply = object({ success: { type: 'boolean' }, message: { type: 'string' }, data: ref(request) });
      const post = { operationId: `records${service}Create${method}`, summary: about, requestBody: json(ref(request)) };
      paths[`/records${service}/${method}`] = {
        post: { ...post, responses: { 200: { description: 'Done', ...json(reply) } } },
      };
      return `/** ${about} */ Result<${request}> create${method}(${request} request);`;
    });
    sources[`Records${service}Service`] = `public interface Records${service}Service {\n${methods.join('\n')} }`;
  }
  const openapi = join(folder, 'records.json');
  writeFileSync(
    openapi,
    JSON.stringify({ openapi: '3.0.3', info: { title: 'Records', version: '1' }, paths, components: { schemas } }),
  );
  return [buildJars(folder, 'records', sources), [openapi]];
}

function timeToList(specs) {
  const startedAt = performance.now();
  return using(serve(...specs.flatMap((spec) => ['--spec', spec]), '--discovery', 'list'), async (program) => {
    const { tools } = await (await new StdioClient(program).initialize()).request('tools/list', {});
    assert.ok(tools.length >= SERVICES * METHODS_EACH);
    return { ms: performance.now() - startedAt };
  });
}

const ORDERS = `public interface Orders {
  Order place(long id, Customer customer, java.util.List<Line> lines);
  class Order { String note; long id; Customer customer; java.util.List<Line> lines; }
  class Customer { String name, city; }
  class Line { String sku; int quantity; }
}`;

export const dubbo = (rounds = 5) =>
  withFolder(async (folder) => {
    const [fromJars, fromOpenApi] = await interleaved(rounds, largeApi(folder), timeToList);
    const jars = buildJars(folder, 'orders', { Orders: ORDERS });
    const contenders = [
      { server: 'dubbo-provider.mjs', scheme: 'dubbo', specs: jars },
      { server: 'triple-provider.mjs', scheme: 'tri', specs: jars },
      { server: 'grpc-ends.mjs', scheme: 'grpc', specs: [script('orders.proto')] },
    ];
    const [overDubbo, overTriple, overGrpc] = await interleaved(rounds, contenders, ({ server, scheme, specs }) =>
      using(startServer(script(server)), ({ port }) => placeOrders(specs, `${scheme}://127.0.0.1:${port}`)),
    );
    return table(
      ['Measure', 'Dubbo', 'OpenAPI or gRPC', 'Ratio', 'Goal'],
      [
        ratioRow('Time to list 2,000 tools beside OpenAPI, ms', fromJars.ms, fromOpenApi.ms, atMost(3)),
        ratioRow('Calls a second beside gRPC', overDubbo.perSecond, overGrpc.perSecond, atLeast(0.8)),
        ratioRow('CPU time a call beside gRPC, µs', overDubbo.cpuMicros, overGrpc.cpuMicros),
        ratioRow('Triple: calls a second beside gRPC', overTriple.perSecond, overGrpc.perSecond, atLeast(0.8)),
        ratioRow('Triple: CPU time a call beside gRPC, µs', overTriple.cpuMicros, overGrpc.cpuMicros),
      ],
    );
  });
