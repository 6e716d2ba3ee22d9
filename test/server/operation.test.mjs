import { expect, test } from 'vitest';
import { resultJson, serveStdio } from '../support/cli.mjs';
import { connectHttp, logLines, serveHttp } from '../support/http-server.mjs';
import { startUpstream } from '../support/upstream.mjs';
import { SOON, startShop } from './shop.mjs';

const ORDER = { name: 'get_order', arguments: { id: 'private-id' } };
const TRACE_ID = '4bf92f3577b34da6a3ce929d0e0e4736';
const PARENT_ID = '00f067aa0ba902b7';
const traceparent = `00-${TRACE_ID}-${PARENT_ID}-01`;

const readiness = async (url) => {
  const response = await fetch(`${url}/readyz`);
  return [response.status, (await response.json()).status];
};

test('each call has one audit line and is counted, without its arguments', async () => {
  const server = { auth: { tokens: { ann: 'token-of-ann' } }, metrics: 'open' };
  const shop = await startShop({ toolsets: { all: { include: ['*'] } }, server });
  const { url, logs, stderr } = await serveHttp(shop.args);
  const client = await connectHttp(`${url}/mcp/all`, { token: 'token-of-ann' });
  await client.callTool(ORDER);
  await client.callTool({ name: 'get_broken' });
  await client.callTool({ name: 'get_order' });
  await expect(client.callTool({ name: 'made\n"up' })).rejects.toThrow();
  const hangUp = new AbortController();
  const held = client.callTool({ name: 'hold' }, { signal: hangUp.signal });
  await expect.poll(() => shop.held, SOON).toHaveLength(1);
  hangUp.abort();
  await expect(held).rejects.toThrow();

  const common = { toolset: 'all', caller: 'ann', durationMs: expect.any(Number) };
  await expect
    .poll(() => logs().filter(({ tool }) => tool), SOON)
    .toMatchObject([
      { ...common, tool: 'get_order', service: 'shop', status: 'ok' },
      { ...common, tool: 'get_broken', status: 'failed' },
      { ...common, tool: 'get_order', status: 'refused' },
      { ...common, tool: 'made\n"up', status: 'unknown' },
      { ...common, tool: 'hold', status: 'cancelled' },
    ]);
  expect(stderr()).not.toContain('private-id');

  const metrics = (await (await fetch(`${url}/metrics`)).text()).split('\n');
  expect(metrics).toEqual(
    expect.arrayContaining([
      'rpc2mcp_calls_total{toolset="all",service="shop",tool="get_order",status="ok"} 1',
      'rpc2mcp_calls_total{toolset="all",service="",tool="",status="unknown"} 1',
      'rpc2mcp_call_duration_seconds_bucket{service="shop",le="60"} 4',
      'rpc2mcp_call_duration_seconds_count{service="shop"} 4',
      'rpc2mcp_calls_in_flight 0',
      'rpc2mcp_service_ready{service="shop"} 1',
    ]),
  );
});

test('the trace level logs both directions, with redacted keys and secrets hidden', async () => {
  const shop = await startShop({ service: { auth: { bearer: 'upstream-secret' } } });
  const client = await serveStdio([...shop.args, '--log-level', 'trace']);
  await client.listTools();
  await client.callTool({ name: 'get_order', arguments: { id: 'upstream-secret', phone: '555-0199' } });
  const traced = () => logLines(client.stderr()).flatMap(({ rpc }) => rpc ?? []);
  await expect.poll(() => traced().at(-1).result?.isError, SOON).toBe(true);
  expect(traced().at(-2)).toMatchObject({ method: 'tools/call', params: { name: 'get_order' } });
  expect(client.stderr()).not.toMatch(/upstream-secret|555-0199/);
});

test('a traceparent goes upstream from a header or from _meta, unless it is malformed', async () => {
  const shop = await startShop();
  const { url } = await serveHttp(shop.args);
  const fromMeta = traceparent.replace('4bf9', 'aaaa');
  const traced = await connectHttp(`${url}/mcp`, { modern: true, headers: { traceparent, tracestate: 'a=1' } });
  await traced.callTool(ORDER);
  await traced.callTool({ ...ORDER, _meta: { traceparent: fromMeta } });
  const plain = await connectHttp(`${url}/mcp`);
  await plain.callTool({ ...ORDER, _meta: { traceparent: `${traceparent}\r\nx: y` } });
  await plain.callTool({ ...ORDER, _meta: { traceparent, tracestate: 'a=1\r\nx: y' } });
  expect(shop.requests.map(({ headers }) => [headers.traceparent, headers.tracestate])).toEqual([
    [traceparent, 'a=1'],
    [fromMeta, undefined],
    [undefined, undefined],
    [traceparent, undefined],
  ]);
});

test('a span is exported between the caller and the upstream', async () => {
  const collector = await startUpstream(() => ({ json: {} }));
  const shop = await startShop({ server: { tracing: { endpoint: collector.url, protocol: 'http/json' } } });
  const { url, child, exited } = await serveHttp(shop.args);
  await (await connectHttp(`${url}/mcp`, { headers: { traceparent } })).callTool(ORDER);
  child.kill('SIGTERM');
  await exited;
  expect(collector.requests).toMatchObject([{ url: '/v1/traces' }]);
  const [span] = JSON.parse(collector.requests[0].text).resourceSpans[0].scopeSpans[0].spans;
  expect(span).toMatchObject({ name: 'tools/call get_order', traceId: TRACE_ID, parentSpanId: PARENT_ID });
  expect(shop.requests[0].headers.traceparent).toBe(`00-${TRACE_ID}-${span.spanId}-01`);
  expect(collector.requests[0].text).not.toContain('private-id');
});

test('the standard variables turn spans on, in protobuf', async () => {
  const collector = await startUpstream(() => ({ body: '' }));
  const env = {
    OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
    OTEL_SERVICE_NAME: 'tools-eu',
    OTEL_BSP_SCHEDULE_DELAY: '10',
  };
  await (await serveStdio((await startShop()).args, { env })).callTool(ORDER);
  await expect
    .poll(() => collector.requests, SOON)
    .toMatchObject([
      { headers: { 'content-type': 'application/x-protobuf' }, text: expect.stringMatching(/tools-eu.*get_order/s) },
    ]);
});

test('/readyz waits for a definition, and /healthz does not', async () => {
  const specs = [];
  const source = await startUpstream((_request, response) => void specs.push(response));
  const { url } = await serveHttp(['--spec', `${source.url}/spec.json`, '--target', source.url]);
  await expect.poll(() => specs, SOON).toHaveLength(1);
  expect([(await fetch(`${url}/healthz`)).status, await readiness(url)]).toEqual([200, [503, 'loading']]);
  const paths = { '/a': { get: { responses: { 200: { description: 'ok' } } } } };
  specs[0].end(JSON.stringify({ openapi: '3.0.3', info: { title: 'a', version: '1' }, paths }));
  await expect.poll(() => readiness(url), SOON).toEqual([200, 'ready']);
});

test('SIGTERM lets calls in flight finish, and does not wait for streams', async () => {
  const shop = await startShop({ server: { drain: '10m' } });
  const { url, child, exited } = await serveHttp(shop.args);
  const clients = await Promise.all([false, true].map((modern) => connectHttp(`${url}/mcp`, { modern })));
  await clients[1].listen({ toolsListChanged: true });
  const calls = clients.map((client) => client.callTool({ name: 'hold' }));
  await expect.poll(() => shop.held, SOON).toHaveLength(2);
  child.kill('SIGTERM');
  await expect.poll(() => readiness(url).catch(() => 'closed'), SOON).toBe('closed');
  for (const response of shop.held) response.end('{"done":true}');
  expect((await Promise.all(calls)).map(resultJson)).toEqual([{ done: true }, { done: true }]);
  expect(await exited).toBe(0);
});

test('a call that outlasts the drain is aborted, and its client is told', async () => {
  const shop = await startShop({ server: { drain: '100ms' } });
  const { url, child, exited } = await serveHttp(shop.args);
  const clients = await Promise.all([false, true].map((modern) => connectHttp(`${url}/mcp`, { modern })));
  const calls = clients.map((client) => client.callTool({ name: 'hold' }).then(({ content }) => content[0].text));
  await expect.poll(() => shop.held, SOON).toHaveLength(2);
  child.kill('SIGTERM');
  expect(await Promise.all(calls)).toEqual(
    Array(2).fill(expect.stringMatching(/server.drain.*may have taken effect/s)),
  );
  expect(await exited).toBe(0);
});

test('during drainDelay /readyz fails and calls are served, until a second signal', async () => {
  const { url, child, exited } = await serveHttp((await startShop({ server: { drainDelay: '10m' } })).args);
  const client = await connectHttp(`${url}/mcp`);
  child.kill('SIGTERM');
  await expect.poll(() => readiness(url), SOON).toEqual([503, 'draining']);
  expect(resultJson(await client.callTool(ORDER)).id).toBe('private-id');
  child.kill('SIGTERM');
  expect(await exited).toBe(0);
});
