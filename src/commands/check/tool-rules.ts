import type { Config } from '../../config/config.js';
import { allBindings } from '../../schema/binding.js';
import { MAX_SCHEMA_BYTES } from '../../schema/flatten.js';
import { outlineOf } from '../../schema/outline.js';
import { plainProse } from '../../schema/prose.js';
import { callsOf, isServiceTool } from '../../tools/build-tools.js';
import type { ConvertedTool } from '../../tools/converted-tool.js';
import { estimateTokens, type PublishedTool, type Tool } from '../../tools/tool.js';
import { MAX_DESCRIPTION } from '../../tools/tool-description.js';
import { asksFirst, takesSecret } from '../survey.js';
import { counted, someOf } from '../wording.js';
import { exampleFindings } from './examples.js';
import { type Finding, toolFinding } from './finding.js';

const NARROW = 'Name the arguments that matter under `args`, and add `rest: drop`.';

const isUndescribed = ({ operation: { summary = '', description = '' } }: ConvertedTool): boolean =>
  !plainProse(summary) && !plainProse(description);

export function lacksDescription(tool: Tool): boolean {
  if (!isServiceTool(tool) || tool.rules.description?.trim()) return false;
  return callsOf(tool).some(isUndescribed);
}

function* sizeFindings(tool: Tool, published: PublishedTool, maxTokens: number): Generator<Finding> {
  const bytes = Buffer.byteLength(JSON.stringify(published.inputSchema));
  if (bytes > MAX_SCHEMA_BYTES)
    yield toolFinding(
      'large-schema',
      tool,
      `its schema takes ${counted(bytes, 'byte')}, and some hosts compact one above ${counted(MAX_SCHEMA_BYTES, 'byte')}`,
      NARROW,
    );
  const tokens = estimateTokens(published);
  if (tokens > maxTokens)
    yield toolFinding(
      'tool-tokens',
      tool,
      `it costs about ${counted(tokens, 'token')}, and the budget is ${maxTokens.toLocaleString('en')}`,
      NARROW,
    );
}

function* argumentFindings(tool: Tool): Generator<Finding> {
  const { scope, schema } = tool.flattened;
  const bindings = [...allBindings(scope)];
  const folded = bindings.filter(([, { form }]) => form === 'folded').map(([name]) => name);
  if (folded.length > 0)
    yield toolFinding(
      'folded-argument',
      tool,
      `${someOf(folded)} must be given as nested JSON`,
      'Name the fields that matter under `args`, `hide` the rest, or raise `maxArgs`.',
    );
  for (const [name, binding] of bindings)
    if (takesSecret(binding))
      yield {
        ...toolFinding(
          'secret-argument',
          tool,
          `the argument ${name} looks like a secret, which the model would see`,
          'Supply it through `auth`, `headers` or a `fixed` value such as ${NAME}, or `hide` it.',
        ),
        argument: name,
      };
  const bare = scope.bindings.filter(
    ({ name, required, inner, shape }) =>
      required && !inner && !schema.properties[name]?.description && !outlineOf(shape).facts.enum,
  );
  if (bare.length > 0)
    yield toolFinding(
      'undescribed-argument',
      tool,
      `nothing describes ${someOf(bare.map(({ name }) => name))}`,
      'Give each a `description` under `args`, unless its name says it all.',
    );
}

/** What is wrong with one working tool, taken alone. */
export function* toolFindings(
  tool: Tool,
  published: PublishedTool,
  config: Config,
  maxTokens: number,
): Generator<Finding> {
  yield* sizeFindings(tool, published, maxTokens);
  yield* argumentFindings(tool);
  if (!isServiceTool(tool)) return;
  const firstCall = (test: (call: ConvertedTool) => boolean): string =>
    callsOf(tool).find(test)?.operation.id ?? tool.name;
  yield* exampleFindings(tool);
  if (lacksDescription(tool))
    yield toolFinding(
      'missing-description',
      tool,
      `nothing says what ${firstCall(isUndescribed)} does`,
      'Give it a `description` in the mapping, or a summary in the definition.',
    );
  if (tool.rules.description && tool.wholeDescription() !== published.description)
    yield toolFinding(
      'long-description',
      tool,
      `its description and examples pass ${counted(MAX_DESCRIPTION, 'character')}, so the listing cuts them`,
      'Shorten them.',
    );
  // `confirm: false` on the tool records a decision.
  if (tool.destructive && !asksFirst(tool, config) && !tool.ownRules.confirm)
    yield toolFinding(
      'unconfirmed-destructive',
      tool,
      `${firstCall(({ destructive }) => destructive)} is destructive, and nobody is asked first`,
      'Give it `confirm: true`, or `false` if that is meant, or set `server.confirmDestructive`.',
    );
}
