// Apache Dubbo's own providers and consumers, from the jars that scripts/install-real.sh resolves.
import { execFile } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { networkInterfaces, tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { fixture, JAR } from '../../adapters/dubbo/support.mjs';
import { freePort, startProgram } from '../programs.mjs';

/** The profiles of pom.xml, which has their exact versions. */
export const RELEASES = ['2.7', '3.2', '3.3'];

const run = promisify(execFile);
const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const sourcesIn = (folder) =>
  readdirSync(here(folder), { recursive: true })
    .filter((name) => name.endsWith('.java'))
    .map((name) => join(here(folder), name));

const SMALL_JVM = ['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '-Xmx256m'];
/** Dubbo 2.7 does not run on JDK 17 without these. */
const OPENED = ['lang', 'math'].map((name) => `--add-opens=java.base/java.${name}=ALL-UNNAMED`);

function jarsOf(release) {
  const folder = here(`../../../.cache/dubbo/${release}`);
  if (!existsSync(folder)) throw new Error(`${folder} is missing: run scripts/install-real.sh`);
  return join(folder, '*');
}

/** Compiles the samples once for all releases. `api`, and `feeds` for Triple, are the class folders to give as `spec`. */
export async function compileSamples() {
  const folder = mkdtempSync(join(tmpdir(), 'rpc2mcp-dubbo-'));
  const [api, feeds, programs] = ['api', 'feeds', 'programs'].map((name) => join(folder, name));
  const javac = (output, sources) =>
    run('javac', [
      ...SMALL_JVM.map((flag) => `-J${flag}`),
      ...['-parameters', '-cp', [api, feeds, JAR, jarsOf('3.3')].join(delimiter), '-d', output],
      ...sources,
    ]);
  await Promise.all([javac(api, sourcesIn('api')), javac(feeds, sourcesIn('feeds'))]);
  await javac(programs, [
    ...sourcesIn('programs'),
    here('../java/Services.java'),
    fixture('absent/com/other/Coupon.java'),
  ]);
  return { folder, api, feeds, programs, remove: () => rmSync(folder, { recursive: true }) };
}

export function requireLoopbackOnly() {
  if (Object.keys(networkInterfaces()).some((name) => name !== 'lo'))
    throw new Error('These servers listen on every interface: run the tests through test/real/dubbo/loopback-only.sh');
}

function javaArguments({ folder, api, feeds, programs }, release, properties) {
  requireLoopbackOnly();
  const all = {
    // Dubbo keeps what it has read from a registry in the home folder, and would start the next test from that.
    'user.home': mkdtempSync(join(folder, 'home-')),
    'dubbo.application.qos-enable': false,
    'dubbo.application.logger': 'slf4j',
    'org.slf4j.simpleLogger.defaultLogLevel': 'warn',
    // With only loopback, it prints a stack trace each time that Dubbo asks for its own address.
    'org.slf4j.simpleLogger.log.org.apache.dubbo.common.utils.NetUtils': 'off',
    ...properties,
  };
  return [
    ...SMALL_JVM,
    ...(release === '2.7' ? OPENED : []),
    ...Object.entries(all).map(([name, value]) => `-D${name}=${value}`),
    ...['-cp', [programs, here('programs'), api, feeds, JAR, jarsOf(release)].join(delimiter)],
  ];
}

/**
 * A provider of `services`, which are classes of programs/ or of ../java/Services.java. `properties` are system
 * properties, such as `dubbo.provider.version`. `stop('SIGTERM')` shuts it down in order, and `stop()` kills it.
 */
export async function startProvider(samples, release, options = {}) {
  const { services = ['Samples', 'Carts'], protocols = ['dubbo'], registry = 'N/A', properties } = options;
  const { application = 'shop', name = release } = options;
  const ports = { ...options.ports };
  for (const protocol of protocols) ports[protocol] ??= await freePort();
  const listed = protocols.map((protocol) => `${protocol}:${ports[protocol]}`).join();
  const java = javaArguments(samples, release, { application, name, registry, protocols: listed, ...properties });
  const provider = await startProgram('java', [...java, 'Provider', ...services], {
    isReady: (output) => output.includes('provider is ready'),
  });
  /** The ids of the calls that have begun, and of those that the provider was told to stop. */
  const ids = { added: [], cancelled: [] };
  createInterface(provider.child.stdout).on('line', (line) => {
    const [, event, id] = /^(added|cancelled) (.*)/.exec(line) ?? [];
    ids[event]?.push(id);
  });
  return { ...provider, ...ids, ports, url: `${protocols[0]}://127.0.0.1:${ports[protocols[0]]}` };
}

/** What a Java consumer gets from each method of SampleService, by its name: `{value}` or `{error}`. */
export async function askJavaConsumer(samples, release, url) {
  const { stdout } = await run('java', [...javaArguments(samples, release), 'Consumer', url], { maxBuffer: 2 ** 26 });
  return JSON.parse(/^outcomes (.*)$/m.exec(stdout)[1]);
}
