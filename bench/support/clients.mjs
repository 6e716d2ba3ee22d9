// Bare MCP clients. The official ones validate every message, and would measure themselves as much as the server.
import { Agent, request } from 'node:http';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const PROTOCOL = '2025-06-18';
const MODERN_PROTOCOL = '2026-07-28';

class Client {
  #pending = new Map();
  /** Messages that answer no open request: a second reply, or one meant for another client. */
  strays = [];
  lastId = 0;

  request(method, params) {
    const id = ++this.lastId;
    return new Promise((resolve, reject) => {
      this.#pending.set(id, { resolve, reject });
      this.send({ jsonrpc: '2.0', id, method, params });
    });
  }

  async initialize() {
    const clientInfo = { name: 'bench', version: '1' };
    await this.request('initialize', { protocolVersion: PROTOCOL, capabilities: {}, clientInfo });
    await this.send({ jsonrpc: '2.0', method: 'notifications/initialized' });
    return this;
  }

  /** The text of a successful result. */
  async call(name, args) {
    const { isError, content } = await this.request('tools/call', { name, arguments: args });
    if (isError) throw new Error(`${name} failed: ${content[0].text}`);
    return content[0].text;
  }

  receive(line) {
    const message = JSON.parse(line);
    if (message.id === undefined) return;
    const waiting = this.#pending.get(message.id);
    this.#pending.delete(message.id);
    if (!waiting) this.strays.push(message);
    else if (message.error) waiting.reject(new Error(JSON.stringify(message.error)));
    else waiting.resolve(message.result);
  }

  fail(error, ids = [...this.#pending.keys()]) {
    for (const id of ids) {
      this.#pending.get(id)?.reject(error);
      this.#pending.delete(id);
    }
  }
}

export class StdioClient extends Client {
  constructor(program) {
    super();
    this.stdin = program.child.stdin.on('error', (error) => this.fail(error));
    createInterface({ input: program.child.stdout }).on('line', (line) => this.receive(line));
    program.closed.then(() => this.fail(new Error(`the server ended:\n${program.stderr}`)));
  }

  send(message) {
    this.stdin.write(`${JSON.stringify(message)}\n`);
  }
}

/** Takes a reply wherever it comes: as JSON, on the POST's own stream, or on the session's GET stream. */
export class HttpClient extends Client {
  #agent = new Agent({ keepAlive: true });
  #headers = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };

  constructor(port, path = '/mcp') {
    super();
    Object.assign(this, { port, path });
  }

  /** Opens a session with its GET stream. */
  async open() {
    await this.initialize();
    // A server may hold back the stream's headers until it has a message.
    await Promise.race([this.exchange('GET'), sleep(200)]);
  }

  /** Waits for the server to listen. */
  static async connect(port, Kind = HttpClient, path = undefined) {
    for (let attempt = 0; ; attempt++) {
      try {
        const client = new Kind(port, path);
        await client.open();
        return client;
      } catch (error) {
        if (error.code !== 'ECONNREFUSED' || attempt > 600) throw error;
        await sleep(50);
      }
    }
  }

  send(message) {
    return this.exchange('POST', message);
  }

  /** Resolves when the response's headers have come, or the request has failed. */
  exchange(method, message, moreHeaders) {
    const headers = { ...this.#headers, ...moreHeaders };
    const options = { host: '127.0.0.1', port: this.port, path: this.path, agent: this.#agent, headers };
    return new Promise((resolve) => {
      const onError = (error) => resolve(this.fail(error, [message?.id]));
      request({ ...options, method }, (response) => {
        const session = response.headers['mcp-session-id'];
        if (session) Object.assign(this.#headers, { 'mcp-session-id': session, 'mcp-protocol-version': PROTOCOL });
        if (response.statusCode >= 400) onError(new Error(`${method} /mcp gave HTTP ${response.statusCode}`));
        this.#read(response.setEncoding('utf8').on('error', onError));
        resolve();
      })
        .on('error', onError)
        .end(message && JSON.stringify(message));
    });
  }

  #read(response) {
    const isStream = response.headers['content-type']?.startsWith('text/event-stream');
    let rest = '';
    response.on('data', (chunk) => {
      rest += chunk;
      if (!isStream) return;
      const lines = rest.split('\n');
      rest = lines.pop();
      for (const line of lines) if (line.startsWith('data: {')) this.receive(line.slice(6));
    });
    response.on('end', () => response.statusCode === 200 && rest.startsWith('{') && this.receive(rest));
  }

  /** Drops every connection without a word to the server. */
  stop() {
    this.#agent.destroy();
  }
}

/** Revision 2026-07-28, which has no session: each request names its revision and the client's capabilities. */
export class ModernHttpClient extends HttpClient {
  async open() {
    await this.request('server/discover', {});
  }

  send({ params, ...message }) {
    const _meta = {
      'io.modelcontextprotocol/protocolVersion': MODERN_PROTOCOL,
      'io.modelcontextprotocol/clientCapabilities': {},
    };
    const headers = { 'mcp-protocol-version': MODERN_PROTOCOL, 'mcp-method': message.method };
    if (params.name) headers['mcp-name'] = params.name;
    return this.exchange('POST', { ...message, params: { ...params, _meta } }, headers);
  }
}
