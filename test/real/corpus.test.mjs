import { expect, onTestFinished, test } from 'vitest';
import { flatArguments } from '../../bench/corpus/flat-arguments.mjs';
import { asRow, failuresOf, readKnownFailures } from '../../bench/corpus/known-failures.mjs';
import { CORPORA, everyDefinition, runCorpus } from '../../bench/corpus/run.mjs';
import { Random } from '../../bench/support/random.mjs';
import { Project } from '../../src/app/project.js';

/** Every 25th definition, and these for their unions, forms, XML, recursion and streams. */
const STRIDE = 25;
const CHOSEN = [
  'github.com/api.github.com.json',
  'stripe.com.json',
  'digitalocean.com.json',
  'amazonaws.com/cloudfront.json',
  'google/firestore/v1',
  '7.0/pbm.wsdl',
];

test('a sample of public definitions fails only where it is known to', { timeout: 900_000 }, async () => {
  const jobs = everyDefinition().filter(({ name }, index) => index % STRIDE === 0 || CHOSEN.includes(name));
  const results = await runCorpus(jobs);
  const known = new Set(readKnownFailures().map(({ name, id }) => `${name} ${id}`));
  const unexpected = failuresOf(results).filter(({ name, id }) => !known.has(`${name} ${id}`));
  expect(unexpected.map(asRow)).toEqual([]);
  expect(results.filter(({ counts }) => counts.portable !== counts.operations).map(({ name }) => name)).toEqual([]);
  expect(results.reduce((sum, { counts }) => sum + counts.intact, 0)).toBeGreaterThan(4000);
});

test.each([
  ['JSON', 'openapi', 'github.com/api.github.com.json', 'POST /repos/{owner}/{repo}/issues'],
  ['a query and headers', 'openapi', 'amazonaws.com/s3.json', 'GET /{Bucket}/{Key}'],
  ['a form', 'openapi', 'stripe.com.json', 'POST /v1/coupons'],
  ['multipart', 'openapi', 'openai.com.json', 'POST /images/edits'],
  ['XML', 'openapi', 'amazonaws.com/route53.json', 'POST /2013-04-01/hostedzone'],
  ['protobuf', 'protobuf', 'google/pubsub/v1', 'google.pubsub.v1.Subscriber/CreateSubscription'],
  ['SOAP', 'wsdl', '7.0/pbm.wsdl', 'PbmPortType/PbmCreate'],
])('the judge misses no argument that is left out of %s', async (_, corpus, name, id) => {
  const { filesOf, listen, read } = CORPORA[corpus];
  const { target, arrivals, server } = await listen();
  const project = await Project.open({ service: { spec: filesOf(name), target } });
  onTestFinished(() => project.close().then(() => server.close()));
  await project.load();
  const endpoint = project.endpoint();
  const tool = (await endpoint.state()).catalog.tools.find(({ operation }) => operation.id === id);
  const sample = read(name)
    .find((operation) => operation.id === id)
    .generate(new Random(id), true);
  const args = flatArguments(sample.request, tool.flattened.scope, tool.publish('portable').inputSchema);
  const verdictOn = async (given) => {
    const { status } = await endpoint.callTool(tool.name, given, {});
    try {
      if (status === 'ok') await sample.judge(arrivals.pop());
      return status;
    } catch (error) {
      return error.kind;
    }
  };

  expect(await verdictOn(args)).toBe('ok');
  const verdicts = [];
  // The other fields can imply a subtype.
  for (const left of Object.keys(args).filter((key) => !key.endsWith('xsi_type')))
    verdicts.push(await verdictOn(Object.fromEntries(Object.entries(args).filter(([key]) => key !== left))));
  expect(verdicts.filter((verdict) => !/^refused$|^A value is/.test(verdict))).toEqual([]);
  expect(verdicts).toContain('A value is lost');
});
