import type { Project } from '../app/project.js';
import type { Config } from '../config/config.js';
import { SetupError } from '../model/errors.js';
import type { Binding } from '../schema/binding.js';
import { outlineOf } from '../schema/outline.js';
import { confirmationOf, type Tool } from '../tools/tool.js';
import { snakeCase } from '../tools/tool-names.js';

/** Told of each tool that a long command reaches. */
export type OnProgress = (done: number, total: number) => void;

export interface SurveyOptions {
  /** Only the tools of this toolset. */
  toolset?: string | undefined;
  onProgress?: OnProgress | undefined;
}

export function* withProgress<T>(items: readonly T[], onProgress: OnProgress | undefined): Generator<T> {
  for (const [done, item] of items.entries()) {
    onProgress?.(done, items.length);
    yield item;
  }
}

/** Why a tool cannot be offered, if its operation is broken. */
export function faultOf(tool: Tool): SetupError | undefined {
  try {
    tool.flattened;
    return undefined;
  } catch (error) {
    if (error instanceof SetupError) return error;
    throw error;
  }
}

export async function toolsOf(project: Project, toolset: string | undefined): Promise<readonly Tool[]> {
  return (await project.endpoint(toolset).state()).catalog.tools;
}

/** Orders by code unit, which is the same in every locale. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

export { groupBy } from '../model/group-by.js';

export function accessOf(tool: Tool): 'read' | 'write' | 'destructive' {
  if (tool.readOnly) return 'read';
  return tool.destructive ? 'destructive' : 'write';
}

/** Whether a person is asked before the tool runs. */
export function asksFirst(tool: Tool, { confirmDestructive }: Config): boolean {
  return confirmationOf(tool, confirmDestructive) !== false;
}

const SECRET =
  /(^|_)(pass(word|wd|phrase)|pwd|secret|credentials?|(api|app|private|secret|secret_access|subscription)_?key|(access|auth|api|refresh|bearer|session|security|private|oauth)_?token)$|^(x_)?(token|authorization)$/;
const CURSOR = /(^|_)(pag(e|ing|ination)|next|prev(ious)?|cursor|continu(e|ation)|scroll|sync|resume)_token$/;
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
  // In a path, `authorization` is the id of a record, as in a card payment.
  if (paths.every(([location, field]) => location === 'path' && field === 'authorization')) return false;
  // A `token` is a cursor if its argument or its parent says so, as in `page.token`.
  if ([name, ...paths.map((path) => path.slice(-2).join('_'))].some((each) => CURSOR.test(snakeCase(each))))
    return false;
  return isText && (outline.facts.format === 'password' || names.some(namesSecret));
}
