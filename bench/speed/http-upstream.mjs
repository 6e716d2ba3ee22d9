// Answers every request with one JSON object of about the size given. Asked, it tells what came since it was last asked.
import { createServer } from 'node:http';

const bytes = Number(process.argv[2]);
const label = (id) => ({
  id,
  name: `label-${id}`,
  color: 'f29513',
  default: id % 2 === 0,
  description: 'Needs a look',
});
const labels = Array.from({ length: Math.ceil(bytes / 90) }, (_, id) => label(id));
const value = { title: 'from upstream', labels };
const plain = Buffer.from(JSON.stringify(value));
const asData = (field) => Buffer.from(JSON.stringify({ data: { [field]: value } }));
const [query, mutation] = [asData('repository'), asData('createIssue')];
let seen = {};

const server = createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
  let body = '';
  request.on('data', (chunk) => {
    body += chunk;
  });
  request.on('end', () => {
    const key = `${request.method} ${request.url}`;
    seen[key] = { count: (seen[key]?.count ?? 0) + 1, body };
    const reply = request.url !== '/graphql' ? plain : body.startsWith('{"query":"mutation') ? mutation : query;
    response.writeHead(200, { 'content-type': 'application/json', 'content-length': reply.length }).end(reply);
  });
});
server.listen(0, '127.0.0.1', () => process.send(server.address().port));
process.on('disconnect', () => process.exit());
process.on('message', () => {
  process.send(seen);
  seen = {};
});
