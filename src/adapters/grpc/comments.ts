import type {
  DescEnum,
  DescEnumValue,
  DescExtension,
  DescField,
  DescFile,
  DescMessage,
  DescMethod,
  DescService,
} from '@bufbuild/protobuf';

type Commented = DescMessage | DescField | DescExtension | DescEnum | DescEnumValue | DescService | DescMethod;

/** Field numbers in descriptor.proto, which source locations are written in. */
const FILE = { message: 4, enum: 5, service: 6, extension: 7 };
const MESSAGE = { field: 2, message: 3, enum: 4, extension: 6 };
const MEMBER = 2;

function sourcePath(desc: Commented): number[] {
  switch (desc.kind) {
    case 'message':
      return desc.parent
        ? [...sourcePath(desc.parent), MESSAGE.message, desc.parent.proto.nestedType.indexOf(desc.proto)]
        : [FILE.message, desc.file.proto.messageType.indexOf(desc.proto)];
    case 'enum':
      return desc.parent
        ? [...sourcePath(desc.parent), MESSAGE.enum, desc.parent.proto.enumType.indexOf(desc.proto)]
        : [FILE.enum, desc.file.proto.enumType.indexOf(desc.proto)];
    case 'extension':
      return desc.parent
        ? [...sourcePath(desc.parent), MESSAGE.extension, desc.parent.proto.extension.indexOf(desc.proto)]
        : [FILE.extension, desc.file.proto.extension.indexOf(desc.proto)];
    case 'service':
      return [FILE.service, desc.file.proto.service.indexOf(desc.proto)];
    case 'field':
      return [...sourcePath(desc.parent), MESSAGE.field, desc.parent.proto.field.indexOf(desc.proto)];
    case 'enum_value':
      return [...sourcePath(desc.parent), MEMBER, desc.parent.proto.value.indexOf(desc.proto)];
    case 'rpc':
      return [...sourcePath(desc.parent), MEMBER, desc.parent.proto.method.indexOf(desc.proto)];
  }
}

const indexes = new WeakMap<DescFile, Map<string, string>>();

function commentsIn(file: DescFile): Map<string, string> {
  let index = indexes.get(file);
  if (!index) {
    index = new Map();
    for (const { path, leadingComments, trailingComments } of file.proto.sourceCodeInfo?.location ?? []) {
      if (leadingComments || trailingComments) index.set(path.join(), `${leadingComments}\n${trailingComments}`);
    }
    indexes.set(file, index);
  }
  return index;
}

/** One paragraph, without what is meant for linters and documentation generators. */
function tidy(comment: string): string {
  return (
    comment
      .replace(/^[ \t]*(?:[*/]+|(?:buf:lint|protolint|nolint)\b.*)/gm, '')
      .replace(/\s+/g, ' ')
      .replace(/\(--.{0,2000}?--\) ?/g, '')
      .replace(/\[([^[\]]+)\]\[[\w.]*\]/g, '$1')
      .trim()
      .replace(/^Optional\. /, '')
      // A description may be cut to its first sentence, which should not be a bare label.
      .replace(
        /^(?:(?:Required|Immutable|Input only|Output only|Identifier|Optional)\. )+/,
        (labels) => `${labels.slice(0, -2).replaceAll('.', ',')}: `,
      )
  );
}

export function commentOf(desc: Commented): string | undefined {
  const file = 'file' in desc ? desc.file : desc.parent.file;
  const comment = file.proto.sourceCodeInfo && commentsIn(file).get(sourcePath(desc).join());
  return (comment && tidy(comment)) || undefined;
}
