// The class reader against the JDK's own, on jars that others built.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { unzipSync } from 'fflate';
import { expect, test } from 'vitest';
import { readClassFile } from '../../src/adapters/dubbo/java/class-file.js';
import { isDeprecated, typeToString } from '../../src/adapters/dubbo/java/java-class.js';
import { openDubbo } from '../adapters/dubbo/support.mjs';
import { runCli } from '../support/cli.mjs';
import { debianJar } from './java.mjs';

const JARS = [
  'commons-io',
  'commons-lang3',
  'geronimo-validation-1.1-spec',
  'gson',
  'guava',
  'hessian',
  'jackson-databind',
  'jakarta-validation-api',
  'metrics-core',
  'slf4j-api',
  'zookeeper',
  'zookeeper-jute',
];

const MODIFIERS =
  /^(?:(?:public|protected|private|static|final|abstract|default|synchronized|native|strictfp|volatile|transient) )*/;

/** Leaves out what the reader does not keep: the direction of a wildcard, and an outer class's type arguments. */
const simplified = (type) =>
  type
    .replaceAll('...', '[]')
    .replaceAll('? super ', '? extends ')
    .replace(/\?(?! extends)/g, '? extends java.lang.Object')
    .replace(/<(?:[^<>]|<[^<>]*>)*>\.(?=\w)/g, '$');

function withoutTypeParameters(text) {
  let depth = 0;
  const end = [...text].findIndex((character) => {
    depth += { '<': 1, '>': -1 }[character] ?? 0;
    return depth === 0;
  });
  return end === 0 ? text : text.slice(end + 2);
}

/** What `javap -v` says of each class: its instance fields, enum constants and public instance methods. */
function byJavap(jar, names) {
  const listing = execFileSync('javap', ['-p', '-v', '-cp', jar, ...names], { encoding: 'utf8', maxBuffer: 2 ** 29 });
  return listing
    .split(/^Classfile /m)
    .slice(1)
    .map((text) => {
      const found = {
        name: /this_class: #\d+ +\/\/ "?([^"\n]+)/.exec(text)[1].replaceAll('/', '.'),
        fields: [],
        constants: [],
        methods: [],
      };
      const members = /^\{\n(.*?)^\}/ms.exec(text)[1].split(/^ {2}(?=\S.*;\n {4}descriptor: )/m);
      for (const member of members.slice(1)) {
        const flags = /^ {4}flags: (.*)/m.exec(member)[1];
        const declaration = simplified(
          withoutTypeParameters(member.split(';')[0].replace(MODIFIERS, '')).replace(/ throws .*/, ''),
        );
        const line =
          declaration + (/^ {4}Deprecated: true|^ {8}java.lang.Deprecated/m.test(member) ? ' deprecated' : '');
        if (flags.includes('ACC_ENUM')) found.constants.push(declaration.split(' ').at(-1));
        if (/ACC_STATIC|ACC_SYNTHETIC/.test(flags)) continue;
        if (!declaration.includes('('))
          found.fields.push(`${flags.includes('ACC_TRANSIENT') ? 'transient ' : ''}${line}`);
        else if (flags.includes('ACC_PUBLIC') && !declaration.startsWith(`${found.name}(`)) found.methods.push(line);
      }
      return found;
    });
}

function byReader(bytes) {
  const { name, fields, constants, methods } = readClassFile(Buffer.from(bytes));
  const mark = ({ annotations }) => (isDeprecated(annotations) ? ' deprecated' : '');
  const parametersOf = ({ parameters }) => parameters.map(({ type }) => typeToString(type)).join(', ');
  return {
    name,
    constants,
    fields: fields.map(
      (field) => `${field.isTransient ? 'transient ' : ''}${typeToString(field.type)} ${field.name}${mark(field)}`,
    ),
    methods: methods.map(
      (method) => `${typeToString(method.result)} ${method.name}(${parametersOf(method)})${mark(method)}`,
    ),
  };
}

test.each(JARS)('every class of %s reads as javap reads it', (name) => {
  const jar = debianJar(name);
  const classes = Object.entries(unzipSync(readFileSync(jar))).filter(([path]) => /^[^-]+\.class$/.test(path));
  const expected = byJavap(
    jar,
    classes.map(([path]) => path.slice(0, -'.class'.length)),
  );
  expect(expected.length).toBeGreaterThan(20);
  expect(classes.map(([, bytes]) => byReader(bytes))).toEqual(expected);
});

test('all their interfaces become tools', async () => {
  const specs = JARS.map(debianJar);
  const { operations } = await openDubbo({ specs });
  const { code, stdout } = await runCli(['tools', ...specs.flatMap((spec) => ['--spec', spec])]);
  expect([code, stdout]).toEqual([0, expect.stringContaining(`${operations.length} tools`)]);
});
