import { type Document, isPair, isScalar, type Scalar, visit } from 'yaml';

// A password that is typed without quotes may mean something else to YAML.

const PASSWORD_KEY = /(?:pass(?:word|wd|phrase)?|pwd|secret|token|bearer|api[-_]?key|pin)\]?$/i;
const STANDARD_TAG = 'tag:yaml.org,2002:';

function keyOf(ancestors: readonly unknown[]): string {
  const pair = ancestors.at(-1);
  return isPair(pair) && isScalar(pair.key) ? String(pair.key.value) : '';
}

/** The first value that YAML has read as something other than what was typed, with the mark that it starts with. */
export function findSwallowed(document: Document, text: string): { offset: number; mark: string } | undefined {
  const aliases = new Set<string>();
  visit(document, { Alias: (_role, { source }) => void aliases.add(source) });
  let found: { offset: number; mark: string } | undefined;
  visit(document, {
    Scalar(role, { tag, anchor, source, range }, ancestors) {
      const offset = range?.[0] ?? 0;
      const isPassword = role === 'value' && PASSWORD_KEY.test(keyOf(ancestors));
      if (tag && !/^(?:str|int|float|bool|null|binary|timestamp|merge)$/.test(tag.replace(STANDARD_TAG, '')))
        found = { offset, mark: '!' };
      else if (anchor && !aliases.has(anchor) && source === '') found = { offset, mark: '&' };
      else if (isPassword && source === '' && /^[ \t]*#\S/.test(text.slice(offset, offset + 100)))
        found = { offset, mark: '#' };
      return found && visit.BREAK;
    },
  });
  return found;
}

/** The text of a password such as `012345`, `1e5` or `True`, where YAML's reading of it would be sent otherwise. */
export function passwordAsTyped({ value, source, tag }: Scalar, ancestors: readonly unknown[]): string | undefined {
  const isChanged = !tag && value !== null && typeof value !== 'string' && source !== String(value);
  return isChanged && PASSWORD_KEY.test(keyOf(ancestors)) ? source : undefined;
}
