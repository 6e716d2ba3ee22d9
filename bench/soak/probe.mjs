// Preloaded into the server. Asked, it collects the garbage and counts what is still held, referenced or not.
import { createHook } from 'node:async_hooks';

const made = { TCPWRAP: new Set(), Timeout: new Set() };
createHook({ init: (_id, type, _trigger, resource) => made[type]?.add(new WeakRef(resource)) }).enable();

function held(references) {
  for (const reference of references) if (!reference.deref()) references.delete(reference);
  return [...references].map((reference) => reference.deref());
}

process.on('disconnect', () => process.exit());
process.on('message', async () => {
  globalThis.gc();
  // A timer's delay tells whose it is.
  const delays = held(made.Timeout).flatMap((timer) => (timer._destroyed ? [] : timer._idleTimeout));
  const sockets = held(made.TCPWRAP).filter(({ fd }) => fd >= 0).length;
  await new Promise(setImmediate);
  globalThis.gc();
  const { heapUsed, rss } = process.memoryUsage();
  process.send({ sockets, timers: delays.length, delays, heapMb: heapUsed / 2 ** 20, residentMb: rss / 2 ** 20 });
});
