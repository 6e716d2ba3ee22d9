// Preloaded into the server. Asked, it collects the garbage and counts what is still held.
import { Socket } from 'node:net';
import { queryObjects } from 'node:v8';

const Timeout = setTimeout(() => {}).constructor;
const held = (type) => queryObjects(type, { format: 'count' });

process.on('disconnect', () => process.exit());
process.on('message', () => {
  process.send({ sockets: held(Socket), timers: held(Timeout), heapMb: process.memoryUsage().heapUsed / 2 ** 20 });
});
