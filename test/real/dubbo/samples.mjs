const TEA = { sku: 'TEA', count: 2 };
const MONEY = { currency: 'EUR', amount: '19.90' };
const CARD = { cents: 250, cardPayment: { lastDigits: '4242' } };

/** The argument of each method of SampleService that has one. programs/Consumer.java sends the same values. */
export const ARGUMENTS = {
  takeFluent: { name: 'Ann', active: true, items: [TEA] },
  takeMeeting: { start: '2025-01-31T09:30:05+08:00[Asia/Shanghai]', reminder: '2025-01-31T01:30:00.123Z' },
  takeBoxes: [{ content: TEA }],
  takePairs: [{ left: 7, right: 'SMALL' }],
  takeBoxesByName: { ids: [{ content: 7 }] },
  takeMaps: [{ first: TEA }],
  takeFilter: { sku: 'TEA' },
  takeStock: { 7: TEA },
  takeNamed: { first: TEA },
  takeSearch: { filter: { sku: 'TEA' }, sizes: [{ left: 'Ann', right: 'SMALL' }] },
  takeMoney: MONEY,
  takeInvoice: { total: MONEY },
  takePayment: CARD,
  takePayments: [{ cents: 5 }, CARD],
  takePlain: { note: 'hello' },
  takePriced: { amount: '19.90' },
  takeLine: { item: TEA },
  takeConditions: [{ operand: 7 }],
  takeSorted: { first: TEA },
  takeOrdered: { 7: TEA },
  takeDrafts: [{ id: 'D1' }],
  takeSpot: { x: 3, label: 'home' },
  takeSizes: ['LARGE'],
  takeShirt: { sizes: ['LARGE'] },
  takeOptional: 'Ann',
};
