// Each key is a scenario, or `scenario:check`. The test fails on any other failure, and on an entry that passes.

const NO_CAPABILITY = (name) => `rpc2mcp does not declare ${name}, and the suite calls it regardless.`;
const ONLY_CONFIRMS = 'rpc2mcp asks a client for one thing, a yes or no to a tool call. The fixture needs';
const TEXT_PROMPTS = "A mapping's prompts are text.";
const NO_REQUIRED_CAPABILITY =
  'The only capability that a mapping can demand is elicitation, so the fixture tool does not exist.';

export const EXPECTED_FAILURES = {
  'logging-set-level': NO_CAPABILITY('logging'),
  'tools-call-with-logging': NO_CAPABILITY('logging'),
  'resources-subscribe': NO_CAPABILITY('resource subscriptions'),
  'resources-unsubscribe': NO_CAPABILITY('resource subscriptions'),

  'tools-call-elicitation': `${ONLY_CONFIRMS} a form of its own.`,
  'elicitation-sep1034-defaults': `${ONLY_CONFIRMS} a form of its own.`,
  'elicitation-sep1330-enums': `${ONLY_CONFIRMS} a form of its own.`,
  'tools-call-sampling': `${ONLY_CONFIRMS} sampling.`,
  'input-required-result-basic-elicitation': `${ONLY_CONFIRMS} a question named user_name.`,
  'input-required-result-basic-sampling': `${ONLY_CONFIRMS} sampling.`,
  'input-required-result-capability-check': `${ONLY_CONFIRMS} sampling.`,
  'input-required-result-basic-list-roots': `${ONLY_CONFIRMS} roots.`,
  'input-required-result-multi-round': `${ONLY_CONFIRMS} two rounds.`,
  'input-required-result-multiple-input-requests': `${ONLY_CONFIRMS} several questions at once.`,
  'input-required-result-non-tool-request': `${ONLY_CONFIRMS} a prompt that asks.`,
  'input-required-result-ignore-extra-params':
    'The suite answers user_name without a ticket. An answer that nobody asked for confirms nothing. (A warning.)',
  'server-stateless:sep-2575-server-rejects-undeclared-capability': NO_REQUIRED_CAPABILITY,
  'server-stateless:sep-2575-missing-capability-http-400': NO_REQUIRED_CAPABILITY,

  'tasks-lifecycle:sep-2663-tasks-get-status-failed': 'No mapping can make a call end in a protocol error.',
  'tasks-dispatch-and-envelope:tasks-result-type-complete-on-non-task-responses':
    'It needs a task that asks for input, and rpc2mcp asks before a call becomes a task.',

  'prompts-get-embedded-resource': TEXT_PROMPTS,
  'prompts-get-with-image': TEXT_PROMPTS,
  'tools-call-mixed-content': 'An upstream reply has one media type, so no result has text, an image and a resource.',
  'json-schema-2020-12': 'Schemas are flattened on purpose: they have no $defs, $ref or composition.',
  'http-custom-header-server-validation': 'No argument is marked x-mcp-header, so there is nothing to test.',
};
