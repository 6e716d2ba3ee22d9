import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Project } from '../../src/app/project.ts';
import { folderWith } from '../support/cli.mjs';
import { startUpstream } from '../support/upstream.mjs';
import { FARMS } from './odata/support.mjs';

const PRICE = '1.000000000000000001';
const SDL = `
  scalar Decimal
  type Query { offer: Offer }
  type Offer { price: Decimal bids(first: Int): BidConnection }
  type BidConnection { nodes: [Offer] pageInfo: PageInfo! }
  type PageInfo { hasNextPage: Boolean! }`;

test('code passes a long decimal from GraphQL to OData digit for digit', async () => {
  const { url, requests } = await startUpstream(({ method }) =>
    method === 'POST' ? { body: `{"data":{"offer":{"price":${PRICE},"bids":{"nodes":[]}}}}` } : { status: 204 },
  );
  const services = { shop: { spec: 'shop.graphql', target: url }, erp: { spec: 'erp.xml', target: url } };
  const folder = folderWith({
    'shop.graphql': SDL,
    'erp.xml': FARMS[2],
    'rpc2mcp.yaml': { services, server: { discovery: 'code' } },
  });
  const project = await Project.open({ config: join(folder, 'rpc2mcp.yaml') });
  onTestFinished(() => project.close());
  await project.load();
  const code = `
    const { price } = await tools.shop_offer({ fields: ['price', 'bids.price'] });
    await tools.erp_update_owners({ Id: 1, Salary: String(price) });`;
  const { status, result } = await project.endpoint().callTool('run_code', { code }, {});
  expect(status, result.content[0].text).toBe('ok');
  expect(JSON.parse(requests.at(-1).text)).toEqual({ Salary: PRICE });
});
