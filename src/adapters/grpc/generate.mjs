// Derives the `.proto` imports that ship inside the bundle from their makers' packages.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { FieldDescriptorProto_Label, FieldDescriptorProto_Type } from '@bufbuild/protobuf/wkt';
import { file_buf_validate_validate } from '@bufbuild/protovalidate/gen/buf/validate/validate_pb.js';

const OUTPUT = 'src/adapters/grpc/common-protos.js';
const GOOGLE = 'node_modules/google-gax/build/protos';
const GOOGLE_FOLDERS = ['api', 'rpc', 'rpc/context', 'type', 'longrunning', 'iam/v1', 'cloud/location'];
const LEGACY_VALIDATE = 'node_modules/@grpc/grpc-js/proto/protoc-gen-validate/validate/validate.proto';

function printField({ label, type, typeName, name, number }, inOneof) {
  const rule = inOneof ? '' : FieldDescriptorProto_Label[label].toLowerCase();
  return `${rule} ${typeName || FieldDescriptorProto_Type[type].toLowerCase()} ${name} = ${number};`;
}

function printEnum({ name, value }) {
  return [`enum ${name} {`, ...value.map((member) => `${member.name} = ${member.number};`), '}'];
}

function printMessage({ name, field, oneofDecl, nestedType, enumType, extensionRange }) {
  const membersOf = (index) =>
    field.filter((member) => (Object.hasOwn(member, 'oneofIndex') ? member.oneofIndex : -1) === index);
  return [
    `message ${name} {`,
    ...membersOf(-1).map((member) => printField(member, false)),
    ...oneofDecl.flatMap((oneof, index) => [
      `oneof ${oneof.name} {`,
      ...membersOf(index).map((member) => printField(member, true)),
      '}',
    ]),
    ...nestedType.flatMap(printMessage),
    ...enumType.flatMap(printEnum),
    ...extensionRange.map(({ start, end }) => `extensions ${start} to ${end - 1};`),
    '}',
  ];
}

/** The declarations of a proto2 file. Its package ships a descriptor, and a compiler needs text. */
function printFile({ proto, dependencies }) {
  return [
    '// Declarations from protovalidate, by Buf Technologies, Inc., under the Apache License 2.0.',
    'syntax = "proto2";',
    `package ${proto.package};`,
    ...dependencies.map((file) => `import "${file.proto.name}";`),
    ...proto.extension.map((field) => `extend ${field.extendee} { ${printField(field, false)} }`),
    ...proto.messageType.flatMap(printMessage),
    ...proto.enumType.flatMap(printEnum),
  ].join('\n');
}

function readSources() {
  const googleFiles = GOOGLE_FOLDERS.flatMap((folder) =>
    readdirSync(join(GOOGLE, 'google', folder))
      .filter((file) => file.endsWith('.proto'))
      .sort()
      .map((file) => `google/${folder}/${file}`),
  );
  return {
    ...Object.fromEntries(googleFiles.map((name) => [name, readFileSync(join(GOOGLE, name), 'utf8')])),
    'buf/validate/validate.proto': printFile(file_buf_validate_validate),
    'validate/validate.proto': readFileSync(LEGACY_VALIDATE, 'utf8'),
  };
}

function compile(sources) {
  const folder = mkdtempSync(join(tmpdir(), 'rpc2mcp-build-'));
  try {
    for (const [name, text] of Object.entries(sources)) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), text);
    }
    const flags = ['--as-file-descriptor-set', '--exclude-source-info', '-o', '-'];
    return execFileSync(process.execPath, ['node_modules/@bufbuild/buf/bin/buf', 'build', folder, ...flags]);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Writes the module unless it is current. Gives the packages whose licences must ship with it. */
export function generate() {
  const sources = readSources();
  const json = JSON.stringify(sources);
  const stamp = `// Generated from sources with the hash ${createHash('sha256').update(json).digest('hex')}.\n`;
  if (!existsSync(OUTPUT) || !readFileSync(OUTPUT, 'utf8').startsWith(stamp)) {
    const descriptors = compile(sources).toString('base64');
    const draft = `${OUTPUT}.${process.pid}`;
    writeFileSync(
      draft,
      `${stamp}export const COMMON_SOURCES = ${json};\nexport const COMMON_DESCRIPTORS = '${descriptors}';\n`,
    );
    renameSync(draft, OUTPUT);
  }
  return [GOOGLE, LEGACY_VALIDATE, 'node_modules/@bufbuild/protovalidate'];
}
