// Java programs from Debian's packages, which scripts/install-real.sh installs.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import zookeeper from 'node-zookeeper-client';
import { onTestFinished } from 'vitest';
import { fixture, JAR } from '../adapters/dubbo/support.mjs';
import { freePort, startProgram } from './programs.mjs';

const SOURCES = fileURLToPath(new URL('java', import.meta.url));
export const QUICK_START = ['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC'];

export function debianJar(name) {
  const jar = `/usr/share/java/${name}.jar`;
  if (!existsSync(jar)) throw new Error(`${jar} is missing: run scripts/install-real.sh`);
  return jar;
}

/** Caucho's Hessian, serving the fixtures. `folder` takes the compiled classes. */
export async function startHessian(folder) {
  const classPath = [folder, SOURCES, JAR, debianJar('hessian')].join(delimiter);
  const sources = [
    join(SOURCES, 'HessianServer.java'),
    join(SOURCES, 'Services.java'),
    fixture('absent/com/other/Coupon.java'),
  ];
  execFileSync('javac', ['-cp', classPath, '-d', folder, ...sources], { stdio: 'pipe' });
  const opened = ['lang', 'math', 'util', 'time'].flatMap((name) => [
    '--add-opens',
    `java.base/java.${name}=ALL-UNNAMED`,
  ]);
  const { stop, output } = await startProgram('java', [...QUICK_START, ...opened, '-cp', classPath, 'HessianServer'], {
    isReady: (text) => /^\d+$/m.test(text),
  });
  return { url: `http://127.0.0.1:${/^\d+$/m.exec(output())[0]}/remoting`, stop };
}

/** ZooKeeper for one test, with the means that test/adapters/dubbo/zookeeper.mjs has. An independent client writes to it. */
export async function startZooKeeper({ login, onFinished = onTestFinished } = {}) {
  const port = await freePort();
  const classPath = [
    'zookeeper',
    'zookeeper-jute',
    'slf4j-api',
    'slf4j-simple',
    'metrics-core',
    'snappy-java',
    'commons-io',
  ].map(debianJar);
  const acl = login ? zookeeper.ACL.CREATOR_ALL_ACL : zookeeper.ACL.OPEN_ACL_UNSAFE;
  const folders = [];
  let server;

  async function start() {
    const folder = mkdtempSync(join(tmpdir(), 'rpc2mcp-zookeeper-'));
    folders.push(folder);
    const config = join(folder, 'zoo.cfg');
    writeFileSync(
      config,
      `dataDir=${folder}\nclientPort=${port}\nclientPortAddress=127.0.0.1\nadmin.enableServer=false\n`,
    );
    const main = 'org.apache.zookeeper.server.ZooKeeperServerMain';
    server = await startProgram('java', [...QUICK_START, '-cp', classPath.join(delimiter), main, config], {
      isReady: (text) => text.includes('checkIntervalMs'),
    });
  }

  async function write(change) {
    const client = zookeeper.createClient(`127.0.0.1:${port}`);
    if (login) client.addAuthInfo('digest', Buffer.from(login));
    await new Promise((resolve) => client.once('connected', resolve).connect());
    await change((name, ...args) => promisify(client[name]).call(client, ...args));
    await new Promise((resolve) => client.once('disconnected', resolve).close());
  }

  await start();
  onFinished(async () => {
    await server.stop();
    for (const folder of folders) rmSync(folder, { recursive: true });
  });
  return {
    address: `127.0.0.1:${port}`,
    start,
    stop: () => server.stop(),
    set: (path, content = '') =>
      write(async (ask) => {
        await ask('mkdirp', path.slice(0, path.lastIndexOf('/')), acl);
        await ask('create', path, Buffer.from(content), acl);
      }),
    remove: (path) => write((ask) => ask('remove', path)),
  };
}
