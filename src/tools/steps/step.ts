import { type FixedRule, LATER, type StepRules } from '../../mapping/rules.js';
import type { JsonObject } from '../../model/json.js';
import { rootsRead } from '../../model/reading.js';
import { listOf } from '../../results/output-schema.js';
import type { Shape } from '../../schema/shape.js';
import { ConvertedTool } from '../converted-tool.js';
import { findOperation, type ToolSource } from '../tool-source.js';

/** One step of a tool. */
export interface ToolStep extends StepRules {
  /** Its operation under the step's rules and the mapping's defaults. It is never listed. */
  mapped: ConvertedTool;
}

export function stepOf(tool: string, rules: StepRules, source: ToolSource): ToolStep {
  const operation = findOperation(rules.operation, source);
  return { ...rules, mapped: new ConvertedTool(tool, operation, source, rules.rules) };
}

/** The shape of what `steps.NAME` holds. */
export function shapeOfStep({ each, mapped }: ToolStep): Shape {
  return each ? listOf(mapped.resultShape()) : mapped.resultShape();
}

export const STEP_ROOTS = ['steps', 'item', LATER];

/** Whether a fixed value reads what only a step's turn can give, apart from what is `known` ahead. */
export function readsSteps({ source }: FixedRule, known: JsonObject = {}): boolean {
  return (
    source.kind === 'from' && rootsRead(source.expression).some((root) => STEP_ROOTS.includes(root) && !(root in known))
  );
}
