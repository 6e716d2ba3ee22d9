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

/** Compiles the samples once for all releases. `api` is the class folder to give as `spec`. */
export async function compileSamples() {
  const folder = mkdtempSync(join(tmpdir(), 'rpc2mcp-dubbo-'));
  const [api, programs] = [join(folder, 'api'), join(folder, 'programs')];
  const javac = (output, sources) =>
    run('javac', [
      ...SMALL_JVM.map((flag) => `-J${flag}`),
      ...['-parameters', '-cp', [api, JAR, jarsOf('3.3')].join(delimiter), '-d', output],
      ...sources,
    ]);
  await javac(api, sourcesIn('api'));
  await javac(programs, [
    ...sourcesIn('programs'),
    here('../java/Services.java'),
    fixture('absent/com/other/Coupon.java'),
  ]);
  return { folder, api, programs, remove: () => rmSync(folder, { recursive: true }) };
}

function javaArguments({ folder, api, programs }, release, properties) {
  if (Object.keys(networkInterfaces()).some((name) => name !== 'lo'))
    throw new Error('Dubbo listens on every interface: run these tests through test/real/dubbo/loopback-only.sh');
  const all = {
    // Dubbo keeps what it has read from a registry in the home folder, and would start the next test from that.
    'user.home': mkdtempSync(join(folder, 'home-')),
    'dubbo.application.qos-enable': false,
    'dubbo.application.logger': 'slf4j',
    'org.slf4j.simpleLogger.defaultLogLevel': 'warn',
    ...properties,
  };
  return [
    ...SMALL_JVM,
    ...(release === '2.7' ? OPENED : []),
    ...Object.entries(all).map(([name, value]) => `-D${name}=${value}`),
    ...['-cp', [programs, here('programs'), api, JAR, jarsOf(release)].join(delimiter)],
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
  /** The ids that ICartService.add has been called with. */
  const added = [];
  createInterface(provider.child.stdout).on('line', (line) => line.startsWith('added ') && added.push(line.slice(6)));
  return { ...provider, ports, added, url: `${protocols[0]}://127.0.0.1:${ports[protocols[0]]}` };
}

/** What a Java consumer gets from each method of SampleService, by its name: `{value}` or `{error}`. */
export async function askJavaConsumer(samples, release, url) {
  const { stdout } = await run('java', [...javaArguments(samples, release), 'Consumer', url], { maxBuffer: 2 ** 26 });
  return JSON.parse(/^outcomes (.*)$/m.exec(stdout)[1]);
}
