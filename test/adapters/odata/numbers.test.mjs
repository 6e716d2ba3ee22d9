import { expect, test } from 'vitest';
import { open } from './support.mjs';

test('the numbers of a list for in keep their digits', async () => {
  const { sent } = await open(4);
  const filterFor = async (field, value) =>
    (await sent('list_farms', { where: [{ field, op: 'in', value }] })).query.$filter;
  expect(await filterFor('Price', '[0.12345678901234567891, 0.0000001]')).toBe(
    '(Price eq 0.12345678901234567891 or Price eq 0.0000001)',
  );
  expect(await filterFor('Name', '[1.10, "2, 3"]')).toBe("(Name eq '1.10' or Name eq '2, 3')");
});

test('a long decimal with an exponent is exact in a result', async () => {
  const body =
    '{"value":[{"Price":1.2345678901234567891E+5,"Yield":1.2345678901234567E-5},{"Price":1.500000000000000000}]}';
  const { call } = await open(4, { answer: () => ({ body }) });
  expect((await call('list_farms')).json()).toEqual([
    { Price: '123456.78901234567891', Yield: 1.2345678901234568e-5 },
    { Price: 1.5 },
  ]);
});
