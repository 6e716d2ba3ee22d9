import { fillTemplate, placeholdersOf } from '../mapping/placeholders.js';
import { Refusal } from '../model/errors.js';
import { getOwn, type Json } from '../model/json.js';
import { maskByName } from '../privacy/secrets.js';
import { head } from '../results/cut.js';
import { textResult } from '../results/output.js';
import { confirmationOf } from '../tools/tool.js';
import type { Call, Handler, Stage } from './call.js';
import type { CallOutcome } from './call-request.js';

/** Enough for a letter or a script. A host's dialog cannot show a whole file. */
const MAX_VALUE_CHARS = 10_000;

/** The question that a person must say yes to, if the tool needs one. It shows values as they will be sent. */
function questionFor({ tool, prepared, request, host }: Call): string | undefined {
  if (!tool || request.confirmed || prepared.resumes) return undefined;
  const question = confirmationOf(tool, host.confirmDestructive);
  if (question === false) return undefined;
  const { names, values } = prepared.shown?.() ?? { names: [], values: {} };
  // A value is quoted if it could pass for a line of the question itself.
  const textOf = (value: Json | undefined): string => {
    if (value === undefined) return '(not given)';
    const text = typeof value === 'string' && !/\p{C}/u.test(value) ? value : JSON.stringify(value);
    if (text.length <= MAX_VALUE_CHARS) return text;
    const start = head(text, MAX_VALUE_CHARS);
    const items = Array.isArray(value) ? ` The list has ${value.length} items.` : '';
    return `${start}… [${text.length - start.length} more characters are not shown, and will be sent too.${items}]`;
  };
  const isArgument = (name: string): boolean => names.includes(name);
  // A question from `defaults` may name arguments that this tool lacks.
  if (question !== true && placeholdersOf(question).every(isArgument))
    return fillTemplate(question, (name) => textOf(getOwn(values, name)));
  // A placeholder shows its value, since the mapping asked for it. A list of all arguments hides credentials.
  return [
    `Run ${tool.name}?`,
    ...Object.entries(values).map(([name, value]) => `${name}: ${textOf(maskByName(value, name))}`),
  ].join('\n');
}

function questionForAnyWrite({ tool, request }: Call): string | undefined {
  const isAsked = request.confirmsWrites && !request.confirmed && !tool?.readOnly;
  return isAsked ? `${tool?.name} writes to the real service. Send it?` : undefined;
}

async function askFirst(call: Call, question: string): Promise<CallOutcome> {
  const { asked, request, host } = call;
  const answer = await request.ask?.(question);
  // A person takes their time, and a reload may change the tool meanwhile. So the call starts anew.
  if (answer) return host.callTool(asked.name, asked.args ?? {}, { ...request, confirmed: true });
  const text =
    answer === undefined
      ? `Nothing was sent: a person must confirm ${call.name}, and this client cannot ask. Use a client that supports MCP elicitation.`
      : `Not confirmed, so nothing was sent: ${question}`;
  return { question, ...call.outcome('unconfirmed', textResult(text, true)) };
}

/** The stage that lets a call pass only with the yes that it needs. */
export const confirming: Stage = (next) => (call) => {
  const question = questionFor(call) ?? questionForAnyWrite(call);
  return question === undefined ? next(call) : askFirst(call, call.numbers.spellOut(question));
};

/** What stands in for `confirming` where one tool calls another. */
export function refusingQuestions<Result>(next: Handler<Result>): Handler<Result> {
  return (call) => {
    if (questionFor(call) === undefined) return next(call);
    throw Refusal.nothingSent(`: a person must confirm ${call.name}, and is asked only when it is called directly.`);
  };
}
