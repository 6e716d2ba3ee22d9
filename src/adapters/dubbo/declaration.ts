import { readdirSync } from 'node:fs';
import type { Adapter, DefinitionSample, KeyFormats } from '../../model/adapter.js';
import type { Service } from '../../model/service.js';
import { isUrl } from '../../model/service-settings.js';

export const DUBBO_KEYS = {
  dubbo: {
    type: 'section',
    about: 'Which Java interfaces are served, and by which providers.',
    keys: {
      interfaces: {
        type: 'texts',
        about: 'Names or globs, such as com.acme.*Service. Default: all service interfaces.',
      },
      version: { type: 'text', about: 'The version that providers export, or * for any.' },
      group: { type: 'text', about: 'The group that providers export, or * for any.' },
      token: { type: 'secret', about: 'The token of a provider that is reached without a registry.' },
      payload: { type: 'size', about: 'The largest request that providers take. Default: 8MB.' },
      heartbeat: { type: 'duration', about: 'How long a connection may be silent before it is probed. Default: 20s.' },
    },
  },
} as const satisfies KeyFormats;

const JAVA_FILE = /\.(?:jar|class|java)$/i;

function holdsJava(folder: string): boolean {
  try {
    return readdirSync(folder, { recursive: true, encoding: 'utf8' }).some((name) => JAVA_FILE.test(name));
  } catch {
    return false;
  }
}

function recognises({ location, isFolder, head, bytes }: DefinitionSample): boolean {
  if (isFolder) return holdsJava(location);
  if (head.startsWith('PK\x03\x04')) return bytes.includes('.class');
  // A schema that was generated from Java may have fields of these names, but no text directly under them.
  const has = (key: RegExp): boolean => key.test(bytes.toString('latin1'));
  return (
    /^[[{]/.test(head) &&
    /"(?:canonicalName|parameterTypes|codeSource|methods|types)"/.test(head) &&
    has(/"canonicalName"\s*:\s*"/) &&
    has(/"returnType"\s*:\s*"/)
  );
}

const SHARED = {
  keys: DUBBO_KEYS,
  joinsOthers: () => true,
  checkRules: ['definition-without-jar', 'unnamed-parameters'],
};

export const dubbo = {
  ...SHARED,
  name: 'dubbo',
  reads: 'API jars, class folders or service-definition JSON',
  schemes: ['dubbo', 'tri', 'zookeeper', 'nacos'],
  selfDescribing: ['zookeeper', 'nacos'],
  fileNames: JAVA_FILE,
  recognises,
  exampleTarget: 'dubbo://127.0.0.1:20880',
  load: async (...args): Promise<Service> => (await import('./index.js')).loadDubbo(...args),
} satisfies Adapter;

export const hessian = {
  ...SHARED,
  name: 'hessian',
  reads: 'the same as dubbo',
  accepts: ({ target = '', specs }) => isUrl(target) && specs.some((spec) => JAVA_FILE.test(spec) || holdsJava(spec)),
  exampleTarget: 'http://127.0.0.1:8080/remoting/Billing',
  load: async (...args): Promise<Service> => (await import('./index.js')).loadHessian(...args),
} satisfies Adapter;
