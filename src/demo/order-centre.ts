import * as z from 'zod';
import type { Json } from '../model/json.js';

const STATUS = { placed: 10, shipped: 30, cancelled: 90 } as const;
const TASK_STATE = { running: 1, done: 2 } as const;
const EXPORT_MS = 1600;
const SHANGHAI_OFFSET_MS = 8 * 3_600_000;
const BUYERS = ['Li Wei', 'Amara Obi', 'Jonas Berg', 'Mei Tanaka', 'Rosa Vidal'];

const localTime = z.string().regex(/^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d$/);
const context = z.strictObject({ appCode: z.string() });
const orderQuery = z.strictObject({ status: z.int().optional(), gmtCreateBegin: localTime.optional() });
const pageParam = z.strictObject({ pageNo: z.int().min(1), pageSize: z.int().min(1).max(20) });
const newOrder = z.strictObject({
  buyer: z.strictObject({
    name: z.string(),
    contact: z.strictObject({ mobile: z.string(), address: z.strictObject({ cityName: z.string() }) }),
  }),
  lines: z.array(z.strictObject({ item: z.strictObject({ skuCode: z.string() }), num: z.int() })),
  shipType: z.literal([1, 2]),
  expectTime: localTime.optional(),
  extInfo: z.string().optional(),
});

type Order = z.output<typeof newOrder> & { orderNo: string; status: number; gmtCreate: string };

/** What the gateway sends as a failed envelope. */
export class BusinessError extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

/** A Java method as the gateway calls it: with its parameters in a list. */
export type Method = (parameters: unknown) => Json;

export function method<Parameters>(signature: z.ZodType<Parameters>, run: (parameters: Parameters) => Json): Method {
  return (parameters) => {
    const { data, error } = signature.safeParse(parameters);
    if (error) throw new BusinessError('ILLEGAL_ARGUMENT', 'argument type mismatch');
    return run(data);
  };
}

const toLocalTime = (ms: number): string =>
  new Date(ms + SHANGHAI_OFFSET_MS).toISOString().slice(0, 19).replace('T', ' ');

/** One a day from 1 January 2026. All but the last five are shipped. */
function pastOrders(count: number): Order[] {
  return Array.from({ length: count }, (_, day) => ({
    orderNo: `SO${1001 + day}`,
    status: day < count - 5 ? STATUS.shipped : STATUS.placed,
    gmtCreate: toLocalTime(Date.UTC(2026, 0, 1 + day, 2)),
    buyer: {
      name: BUYERS[day % BUYERS.length] ?? '',
      contact: { mobile: `555-0${100 + day}`, address: { cityName: 'Hangzhou' } },
    },
    lines: [{ item: { skuCode: 'TEA' }, num: 1 + (day % 3) }],
    shipType: 1,
  }));
}

/** The methods of an order service that keeps its data in memory, by path. */
export function orderCentre(): Record<string, Method> {
  const orders = pastOrders(45);
  const tasks: { startedAt: number; totalCount: number }[] = [];
  const matching = ({ status, gmtCreateBegin = '' }: z.output<typeof orderQuery>): Order[] =>
    orders.filter((order) => order.status === (status ?? order.status) && order.gmtCreate >= gmtCreateBegin);
  const find = (orderNo: string): Order => {
    const order = orders.find((known) => known.orderNo === orderNo);
    if (!order) throw new BusinessError('ORDER_404', 'no such order');
    return order;
  };

  return {
    '/OrderFacade/createOrder': method(z.tuple([context, newOrder]), ([, fields]) => {
      const order = { orderNo: `SO${1001 + orders.length}`, status: STATUS.placed };
      orders.push({ ...order, ...fields, gmtCreate: toLocalTime(Date.now()) });
      return order;
    }),
    '/OrderFacade/getOrder': method(z.tuple([context, z.string()]), ([, orderNo]) => find(orderNo)),
    '/OrderFacade/queryOrders': method(z.tuple([context, orderQuery, pageParam]), ([, query, { pageNo, pageSize }]) => {
      const found = matching(query);
      const end = pageNo * pageSize;
      return { records: found.slice(end - pageSize, end), totalCount: found.length, hasNext: end < found.length };
    }),
    '/OrderFacade/cancelOrder': method(z.tuple([context, z.string()]), ([, orderNo]) => {
      const order = find(orderNo);
      if (order.status === STATUS.shipped) throw new BusinessError('ORDER_409', 'already shipped');
      order.status = STATUS.cancelled;
      return { orderNo, status: order.status };
    }),
    '/ExportFacade/submitTask': method(z.tuple([context, orderQuery]), ([, query]) =>
      tasks.push({ startedAt: Date.now(), totalCount: matching(query).length }),
    ),
    '/ExportFacade/getTask': method(z.tuple([context, z.int()]), ([, taskId]) => {
      const task = tasks[taskId - 1];
      if (!task) throw new BusinessError('TASK_404', 'no such task');
      const share = Math.min((Date.now() - task.startedAt) / EXPORT_MS, 1);
      const doneCount = Math.floor(share * task.totalCount);
      return {
        taskState: share < 1 ? TASK_STATE.running : TASK_STATE.done,
        stageDesc: `${doneCount} rows written`,
        doneCount,
        totalCount: task.totalCount,
        filePath: share < 1 ? null : `/exports/orders-${taskId}.xlsx`,
      };
    }),
  };
}
