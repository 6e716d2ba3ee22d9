// With a number, a SOAP server whose replies have about that many bytes. With a WSDL, a client of the `soap` package
// that reports when it has loaded, and then makes as many calls as it is asked for.
import { createServer } from 'node:http';
import { requireReal } from '../support/paths.mjs';
import { assertFromUpstream, repeat } from './load.mjs';

const [given, endpoint] = process.argv.slice(2);
process.on('disconnect', () => process.exit());

if (endpoint) {
  const client = await requireReal('soap').createClientAsync(given, { endpoint });
  process.on('message', async ({ count, order, inFlight }) => {
    // Without `forever`, it opens a connection for each call.
    const place = async () => assertFromUpstream((await client.placeAsync(order, { forever: true }))[0].note);
    await repeat(count, place, inFlight);
    process.send('done');
  });
  process.send('loaded');
} else {
  const line = (index) => `<lines><sku>A${index}</sku><quantity>2</quantity><price>19.90</price></lines>`;
  const lines = Array.from({ length: Math.ceil(given / 75) }, (_, index) => line(index)).join('');
  const reply = Buffer.from(`<e:Envelope xmlns:e="http://schemas.xmlsoap.org/soap/envelope/"><e:Body>
    <placeResponse xmlns="urn:orders"><note>from upstream</note>${lines}</placeResponse></e:Body></e:Envelope>`);
  const server = createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
    const headers = { 'content-type': 'text/xml; charset=utf-8', 'content-length': reply.length };
    request.resume().on('end', () => response.writeHead(200, headers).end(reply));
  });
  server.listen(0, '127.0.0.1', () => process.send(server.address().port));
}
