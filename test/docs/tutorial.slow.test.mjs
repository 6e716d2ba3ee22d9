// Follows docs/tutorial.md in a shell. The page gives the commands, the edits and what must be printed.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, cpSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test } from 'vitest';
import { CLI, folderWith, ROOT, resultJson } from '../support/cli.mjs';

const PAGE = readFileSync(join(ROOT, 'docs/tutorial.md'), 'utf8');
const SHOP = 'http://127.0.0.1:3000';
const soon = (read) => expect.poll(read, { timeout: 60_000 });

/** `…` stands for any text, and a run of spaces for any other. */
const patternOf = (shown) =>
  new RegExp(
    `^${shown
      .replace(/[$()*+.?[\\\]^{|}]/g, '\\$&')
      .replace(/ +/g, ' +')
      .replace(/\n?…\n?/g, '[^]*')}$`,
  );

/** A reader's terminal in a clone. The shop takes a free port, which is shown as the page's. */
class Terminal {
  #shop = SHOP;
  /** What each command printed, by its first two words. */
  printed = {};

  constructor() {
    const home = folderWith({ 'bin/rpc2mcp': `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n` });
    chmodSync(join(home, 'bin/rpc2mcp'), 0o755);
    this.cwd = join(home, 'clone');
    this.env = { ...process.env, PORT: '0', PATH: join(home, 'bin') + delimiter + process.env.PATH };
    cpSync(join(ROOT, 'examples/tutorial'), join(this.cwd, 'examples/tutorial'), { recursive: true });
  }

  async run(command, shown) {
    if (command.startsWith('cd ')) {
      this.cwd = join(this.cwd, command.slice(3));
      return;
    }
    const staysUp = command.endsWith(' &');
    const line = staysUp ? `exec ${command.slice(0, -2)}` : command;
    const child = spawn('sh', ['-c', `exec 2>&1; ${line.replaceAll(SHOP, this.#shop)}`], this);
    const ended = once(child, 'close');
    onTestFinished(() => child.kill('SIGKILL'));
    let output = '';
    child.stdout.on('data', (chunk) => {
      output += chunk;
      this.#shop = /The shop is at (\S+)\n/.exec(output)?.[1] ?? this.#shop;
    });
    const read = () => output.replaceAll(this.#shop, SHOP).trim();
    if (staysUp) await soon(read).toMatch(patternOf(shown));
    else {
      const [code] = await ended;
      expect(read(), command).toMatch(patternOf(shown));
      expect(code, command).toBe(Number(/# exits with (\d)/.exec(command)?.[1] ?? 0));
    }
    this.printed[command.split(' ').slice(0, 2).join(' ')] = output;
  }

  save(name, language, text) {
    const file = join(this.cwd, name);
    if (language !== 'diff') return writeFileSync(file, text);
    const without = (mark) => text.replace(new RegExp(`^[${mark}].*\n`, 'gm'), '').replace(/^./gm, '');
    writeFileSync(file, readFileSync(file, 'utf8').replace(without('+'), without('-')));
  }

  async follow(section) {
    for (const [, language, file, text] of section.matchAll(/^```(\w+)(?: file=(\S+))?\n(.*?)^```/gms)) {
      if (file) this.save(file, language, text);
      else
        for (const [command, ...shown] of text.split(/^\$ /m).slice(1).map(linesOf))
          await this.run(command, shown.join('\n'));
    }
  }
}

const linesOf = (text) => text.trimEnd().split('\n');

test('the tutorial works as written', { timeout: 300_000 }, async () => {
  const [, toInit, toLearn, toHost, toMapping, toTest] = PAGE.split(/^## /m);
  const terminal = new Terminal();

  await terminal.follow(toInit + toLearn + toHost);
  const { mcpServers } = JSON.parse(/^\{.*^\}/ms.exec(terminal.printed['rpc2mcp init'])[0]);
  const host = new Client({ name: 'host', version: '1' });
  onTestFinished(() => host.close());
  await host.connect(new StdioClientTransport({ ...mcpServers.shop, stderr: 'ignore' }));
  const readOrder = async () => resultJson(await host.callTool({ name: 'get_order', arguments: { id: 'A1' } }));
  expect(await readOrder()).toMatchObject({ customer: { phone: '555-0100' } });

  await terminal.follow(toMapping);
  await soon(readOrder).toMatchObject({ customer: { phone: '[redacted]' } });
  const { origin, searchParams } = new URL(/http:\S+/.exec(terminal.printed['rpc2mcp workbench'])[0]);
  const headers = { authorization: `Bearer ${searchParams.get('token')}` };
  const ask = async (path) => (await fetch(`${origin}/api/${path}`, { headers })).json();
  await soon(async () => (await ask('index')).index.tools.map(({ name }) => name)).toContain('place_order');
  const mapping = readFileSync(join(terminal.cwd, 'mappings/shop.yaml'), 'utf8');
  terminal.save('mappings/shop.yaml', 'yaml', mapping.replace('customer.name', 'customer.nam'));
  await soon(async () => (await ask('status')).mistake).toMatchObject({
    place: 'mappings/shop.yaml:15',
    remedy: 'Did you mean name?',
  });
  terminal.save('mappings/shop.yaml', 'yaml', mapping);

  await terminal.follow(toTest);
});
