import type { Binding } from '../schema/binding.js';
import { outlineOf } from '../schema/outline.js';
import { snakeCase } from '../tools/tool-names.js';

const SECRET =
  /(^|_)(pass(word|wd|phrase)|pwd|secret|credentials?|(api|app|private|secret|secret_access|subscription)_?key|(access|auth|api|refresh|bearer|session|security|private|oauth)_?token)$|^(x_)?(token|authorization)$/;
const PERSONAL =
  /(^|_)(e_?mail(_address)?|(tele|mobile_?)?phone(_?(number|no))?|mobile|ssn|id_?card(_no)?|passport(_number)?|tax_id|iban|(card|account)_(number|no)|cv[cv]|birth_?(day|date)|date_of_birth|dob)$/;

/** Narrower than what is masked in logs: a page token or a session's id is a fine argument. */
export function namesSecret(name: string): boolean {
  return SECRET.test(snakeCase(name));
}

export function namesPersonalData(name: string): boolean {
  return PERSONAL.test(snakeCase(name));
}

export function takesSecret({ name, paths, shape }: Binding): boolean {
  const outline = outlineOf(shape);
  const isText = outline.admits('string') && !outline.facts.enum;
  const names = [name, ...paths.map((path) => String(path.at(-1)))];
  return isText && (outline.facts.format === 'password' || names.some(namesSecret));
}
