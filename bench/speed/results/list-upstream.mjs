// Answers every request with the JSON file that it is given.
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';

const reply = readFileSync(process.argv[2]);
const server = createServer({ keepAliveTimeout: 60_000 }, (_request, response) =>
  response.writeHead(200, { 'content-type': 'application/json', 'content-length': reply.length }).end(reply),
);
server.listen(0, '127.0.0.1', () => process.send(server.address().port));
process.on('disconnect', () => process.exit());
