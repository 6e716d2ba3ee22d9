import type { Expression } from '../../mapping/expression.js';
import type { Placed } from '../../mapping/rules.js';
import { SetupError } from '../../model/errors.js';
import { fieldsRead } from '../../model/reading.js';
import type { ToolStep } from '../../tools/steps/step.js';
import type { StepsTool } from '../../tools/steps/steps-tool.js';
import { CallWriter } from './call-code.js';
import { type Code, join } from './code.js';
import { identifiers } from './names.js';
import { fillsFields } from './request-tree.js';
import { block, call, callAround, object, objectIfAny, quote } from './syntax.js';
import type { ValueWriter } from './values.js';
import { WrittenRules } from './written-rules.js';

const RESULT_KEYS = ['ok', 'select', 'view', 'overview', 'redact', 'maxChars'];
const ITEM = 'item';

/** Expressions read the arguments as Zod gave them, which is before the handler fills in such a default. */
function refuseUnseenDefaults({ name, expressions, rules: { place } }: StepsTool, written: WrittenRules): void {
  const read = expressions.flatMap((expression) => fieldsRead(expression, 'args'));
  const unseen = [...written.referringDefaults.keys()].find((binding) => read.includes(binding.name));
  if (unseen)
    throw new SetupError(
      `an expression of ${name} reads args.${unseen.name}, whose default is from the environment, which ejected code cannot do`,
      { place, remedy: 'Write the default out.' },
    );
}

/** Writes the handler of a tool with steps: each request is prepared, and then they are sent in order. */
export class StepsWriter {
  readonly #calls: CallWriter[] = [];

  constructor(
    private readonly tool: StepsTool,
    written: WrittenRules,
    private readonly values: ValueWriter,
  ) {
    refuseUnseenDefaults(tool, written);
  }

  get usesUuid(): boolean {
    return this.#calls.some(({ usesUuid }) => usesUuid);
  }

  get usesArguments(): boolean {
    return this.tool.steps.some(({ name }) => fillsFields(this.tool.scopeOf(name)));
  }

  /** `service` is the identifier of the tool's service. */
  write(service: string): Code {
    const identifierOf = identifiers('Step');
    identifierOf(service);
    const steps = this.tool.steps.map((step) => this.#step(step, identifierOf(step.name)));
    const { tool, values } = this;
    const result = objectIfAny(
      RESULT_KEYS.map((key) => [key, values.written(values.writtenAt(tool.rules.keys, 'result', key) ?? undefined)]),
    );
    const lines = [
      '// Every request is checked before the first is sent.',
      ...steps.map(({ preparing }) => preparing),
      '',
      ...steps.map(({ sending }) => sending),
      ...(result ? [['return ', result, ';']] : []),
    ];
    return callAround(`${service}.steps`, 'context', ['async (steps) => ', block(join(lines, '\n'))]);
  }

  #step(step: ToolStep, variable: string): { preparing: Code; sending: Code } {
    const { name, mapped, when, each, max } = step;
    const { tool, values } = this;
    const written = new WrittenRules(mapped, tool.scopeOf(name), values.writtenAt);
    const request = each ? ITEM : variable;
    const writer = new CallWriter(mapped, written, values, { step, request, offered: tool.flattened.scope });
    this.#calls.push(writer);
    const options = writer.write();
    const expression = ({ keys, source }: Expression & Placed): Code => values.ifReferring(keys) ?? quote(source);
    let sending: Code = [
      'await ',
      callAround(`${request}.send`, ...(writer.later.length > 0 ? [object(writer.later)] : [])),
      ';',
    ];
    if (each) {
      const variableMax = values.ifReferring(mapped.rules.keys, 'max');
      const limit = variableMax ? call('Number', variableMax) : String(max);
      const items = call(`${variable}.each`, expression(each), limit);
      sending = [`for (const ${ITEM} of `, items, ') ', block(sending)];
    }
    if (when) sending = ['if (', call(`${variable}.holds`, expression(when)), ') ', block(sending)];
    return {
      preparing: [`const ${variable} = await `, callAround('steps.prepare', quote(name), options), ';'],
      sending,
    };
  }
}
