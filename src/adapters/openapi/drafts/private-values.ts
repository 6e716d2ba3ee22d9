// Sample calls hold real tokens and real people. These rules say which of their values may be written to a file.
import { wordsOf } from '../../../model/verbs.js';
import { looksLikeCredential, MASK } from '../../../privacy/secrets.js';

const PERSONAL_WORD =
  /^(?:\w*name|e?mail|\w*phone|tel|mobile|address|street|city|zip|postcode|postal|\w*birth\w*|dob|age|gender|ssn|passport|tax|iban|card|cv[cv]|account|user|login|owner|author|customer|patient|person|contact|salary|ip|lat|latitude|lng|lon|longitude|otp|q|search|from|to|cc|bcc|sender|recipients?|assignees?|members?|users|reviewers?|manager|employee)$/;
const EMAIL = /[\w.+-]{1,64}(?:@|%40)[\w-]{1,63}\.[\w.-]+/g;
/** A long run with both letters and digits. */
const TOKEN = /(?<![\w+=.-])(?=[\w+=.-]*\d)(?=[\w+=.-]*[A-Za-z])[\w+=.-]{24,}/g;

const PHONE = /\+\d[\d ()-]{7,18}\d/g;
/** What follows a word that announces a credential, and a URL's user and password. */
const ANNOUNCED =
  /(?<=\bbearer |: basic )(?!auth|token|credential)[\w+/=.~-]{6,}|(?<=(?:passw(?:or)?d|secret|token|api[_-]?key)["']? ?[:=] ?["']?)(?![{$<`*])[^\s"'&,;]+|(?<=:\/\/)[^\s/@:]+:[^\s/@]+(?=@)/gi;

/** Besides the names that are masked everywhere, those that sign a URL. */
export const namesCredential = (name: string): boolean =>
  looksLikeCredential(name) || /^(?:sig|auth|jwt|sid|pw|creds)$|[cx]srf/i.test(name);

export const isPrivateName = (name: string): boolean =>
  namesCredential(name) || wordsOf(name).some((word) => PERSONAL_WORD.test(word));

/** One short word or number. Any other value may be a token, a phone number or what a person wrote. */
export const isPlainValue = (value: string): boolean =>
  /^[\w.,+/-]{1,19}$/.test(value) && value.replace(/\D/g, '').length < 7;

/** The name in `{{name}}`, `$NAME`, `${NAME}` or `%NAME%`, if that is the whole text. */
export function variableIn(text: string): { name: string; isOfShell: boolean } | undefined {
  const [, postman, ...shell] =
    /^(?:\{\{([^{}$]+)\}\}|\$\{?([A-Z_][A-Z\d_]*)\}?|%([A-Z_][A-Z\d_]*)%)$/.exec(text) ?? [];
  const name = postman ?? shell.find(Boolean);
  return name === undefined ? undefined : { name, isOfShell: postman === undefined };
}

/** A name, comment or description without `secrets`, addresses and what looks like a token. */
export function withoutPrivate(prose: string, secrets: Iterable<string>): string {
  let text = prose;
  for (const secret of secrets) text = text.replaceAll(secret, MASK);
  return [ANNOUNCED, EMAIL, TOKEN, PHONE].reduce((rest, pattern) => rest.replace(pattern, MASK), text).trim();
}
