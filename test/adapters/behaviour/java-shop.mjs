// The shop behind Dubbo2, Triple and Hessian. Its interface is test/adapters/dubbo/fixtures/shop.
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import {
  hessianFault,
  hessianReply,
  startHessianServer,
  startProvider,
  startTripleProvider,
} from '../../support/dubbo-server.mjs';
import { exceptionFrame, long, resultFrame, statusFrame } from '../../support/dubbo-wire.mjs';
import { tripleMessage } from '../../support/triple-wire.mjs';

const spec = fileURLToPath(new URL('../dubbo/fixtures/shop-api.jar', import.meta.url));

const MISSING = 'java.util.NoSuchElementException';
const TASK = 'id state percent';
const PARAMETERS = {
  PlaceOrder: 'customer lines speed account_id gift prio ext_info note tags due labels card iban replaces',
  ListOrders: 'cursor page offset',
  StartExport: TASK,
  GetExport: TASK,
  Events: 'id',
};

/** Handlers see a long as a string and bytes as base64, as they do behind the other adapters. */
function fromJava(value, key) {
  if (key === 'account_id' || key === 'due') return String(value);
  if (Buffer.isBuffer(value)) return value.toString('base64');
  if (Array.isArray(value)) return value.map(fromJava);
  if (typeof value !== 'object') return value;
  if (key === 'speed') return value.name;
  const fields = Object.entries(value).filter(([name, field]) => name !== 'class' && field !== null);
  return Object.fromEntries(fields.map(([name, field]) => [name, fromJava(field, name)]));
}

function toJava(value, key) {
  if (key === 'account_id' || key === 'left') return long(value);
  if (key === 'note') return Buffer.from(value, 'base64');
  if (Array.isArray(value)) return value.map(toJava);
  if (typeof value !== 'object' || value === null) return value;
  const fields = Object.entries(value).filter(([, field]) => field !== undefined);
  return Object.fromEntries(fields.map(([name, field]) => [name, toJava(field, name)]));
}

/** Records a call and runs its handler. */
async function handle(handlers, calls, { name, args, headers, cancelled }) {
  const method = name[0].toUpperCase() + name.slice(1);
  const request = fromJava(Object.fromEntries(PARAMETERS[method].split(' ').map((key, index) => [key, args[index]])));
  const call = { method, request, headers };
  cancelled.then((aborted) => Object.assign(call, { aborted }));
  calls.push(call);
  const count = calls.filter((other) => other.method === method).length;
  const result = await handlers[method](request, { count, cancelled });
  return method === 'Events' ? result : toJava(result);
}

async function startDubbo(handlers) {
  const calls = [];
  const { target, close } = await startProvider(({ method, args, attachments }) => {
    const headers = Object.fromEntries(Object.entries(attachments).map(([name, value]) => [name.toLowerCase(), value]));
    const refuse = ({ kind, message }) =>
      kind === 'busy' ? statusFrame(100, message) : exceptionFrame(MISSING, message);
    return handle(handlers, calls, { name: method, args, headers, cancelled: new Promise(() => {}) }).then(
      resultFrame,
      refuse,
    );
  });
  return { spec, target, calls: () => calls, close };
}

async function startTriple(handlers) {
  const calls = [];
  const { target, close } = await startTripleProvider(async ({ method, args, headers, cancelled }, reply) => {
    try {
      const result = await handle(handlers, calls, { name: method, args, headers, cancelled });
      if (method !== 'events') return reply.result(result);
      for await (const event of result) {
        if (reply.stream.closed) return;
        if (!reply.write(tripleMessage(toJava(event))))
          await Promise.race([new Promise((resolve) => reply.stream.once('drain', resolve)), cancelled]);
      }
      reply.end();
    } catch ({ kind, message }) {
      if (kind === 'busy' || method === 'events') reply.end(kind === 'busy' ? 8 : 2, message);
      else reply.exception(MISSING, { detailMessage: message });
    }
  });
  return { spec, target, calls: () => calls, close };
}

async function startHessian(handlers) {
  const calls = [];
  const { url, close } = await startHessianServer(({ name, args, headers }, response) => {
    const cancelled = once(response, 'close').then(() => !response.writableEnded);
    const refuse = ({ kind, message }) =>
      kind === 'busy' ? { status: 503, body: message } : hessianFault('ServiceException', message, MISSING);
    return handle(handlers, calls, { name, args, headers, cancelled }).then(hessianReply, refuse);
  });
  return { spec, target: `${url}/remoting/Shop`, calls: () => calls, close };
}

const JAVA = {
  select: (method) => `shop.v1.ShopService/${method[0].toLowerCase()}${method.slice(1)}`,
  notFound: MISSING,
  lacksJobs: 'a Java interface has no standard for long-running work',
};

export const DUBBO = {
  ...JAVA,
  name: 'Dubbo',
  start: startDubbo,
  lacksTransportHeaders: 'attachments are strings inside the frame, and may hold any text',
  lacksAbort: 'Dubbo2 has no frame that cancels a call',
};
export const TRIPLE = { ...JAVA, name: 'Triple', start: startTriple };
export const HESSIAN = { ...JAVA, name: 'Hessian', start: startHessian };
