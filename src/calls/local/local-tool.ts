import { withhold } from '../../mapping/declare-arguments.js';
import { SetupError } from '../../model/errors.js';
import { isObject, type JsonObject, quoteBigIntegers } from '../../model/json.js';
import { DEFAULT_LIMITS } from '../../model/service-settings.js';
import { wrongArguments } from '../../results/output.js';
import type { DeclaredArgument } from '../../schema/binding.js';
import { complete } from '../../schema/complete.js';
import { explainIssue } from '../../schema/explain.js';
import { type Flattened, flatten } from '../../schema/flatten.js';
import { Normaliser } from '../../schema/normalise.js';
import { shapeAt } from '../../schema/overlay.js';
import { type Profile, schemaForProfile } from '../../schema/profiles.js';
import { ANY, type Shape } from '../../schema/shape.js';
import { valueAt } from '../../schema/value-paths.js';
import type { SearchDocument } from '../../tools/search/index.js';
import type { Arguments, PublishedTool, Tool } from '../../tools/tool.js';
import type { Call, Runner } from '../call.js';

export interface LocalToolSpec {
  name: string;
  title?: string | undefined;
  description: string;
  /** The JSON Schema of an object. References inside it, such as `#/$defs/Name`, work. */
  inputSchema: JsonObject;
  outputSchema?: PublishedTool['outputSchema'] | undefined;
  annotations: PublishedTool['annotations'];
  confirm?: Tool['confirm'];
  /** Those that read `args` are left to `prepare`, which knows their defaults. */
  allow?: Tool['allow'];
  audit?: Tool['audit'];
  auditHides?: Tool['auditHides'];
  /** False keeps an argument that is an object, where its fields would take its place. */
  flatten?: boolean | undefined;
  /** Gets arguments that are repaired and valid. */
  prepare(args: JsonObject, call: Call): ReturnType<Runner['prepare']>;
  resume?: Runner['resume'] | undefined;
}

/** Its author chose its arguments, so none is folded. */
const UNLIMITED_ARGS = 10_000;

function ownArguments(input: Shape): DeclaredArgument[] {
  const { fields, required } = (shapeAt(input, ['body']) ?? input).parts;
  return [...fields].map(([name, shape]) => ({
    name,
    paths: [['body', name]],
    shape,
    required: required.includes(name),
  }));
}

/** Follows the references inside one of a tool's schemas. */
function normaliserOf(schema: JsonObject, tool: string, key: string): Normaliser {
  return new Normaliser((ref) => {
    const target = ref.startsWith('#') ? valueAt(schema, ref.split('/').slice(1).map(decodeURIComponent)) : undefined;
    if (isObject(target)) return target;
    throw new SetupError(`${ref} points to nothing in its ${key}`, { place: tool, remedy: 'Correct the reference.' });
  });
}

/** A tool that runs in this process. It is flattened, repaired and validated like any other. */
export class LocalTool implements Tool, Runner {
  readonly name: string;
  readonly readOnly: boolean;
  readonly destructive: boolean;
  readonly confirm: Tool['confirm'];
  readonly allow: Tool['allow'];
  readonly audit: Tool['audit'];
  readonly auditHides: Tool['auditHides'];
  readonly resume: Runner['resume'];
  readonly canWait = false;
  readonly valueDepth = DEFAULT_LIMITS.valueDepth;
  readonly tags: readonly string[] = [];
  readonly flattened: Flattened;
  readonly #input: Shape;

  constructor(private readonly spec: LocalToolSpec) {
    const { name, inputSchema } = spec;
    this.name = name;
    this.readOnly = spec.annotations.readOnlyHint;
    // As in MCP, a tool that says nothing may be destructive.
    this.destructive = !this.readOnly && (spec.annotations.destructiveHint ?? true);
    this.confirm = spec.confirm;
    this.allow = spec.allow;
    this.audit = spec.audit;
    this.auditHides = spec.auditHides;
    this.resume = spec.resume;
    this.#input = normaliserOf(inputSchema, name, 'inputSchema').shapeOf({
      type: 'object',
      required: ['body'],
      properties: { body: { additionalProperties: false, ...inputSchema } },
    });
    const declared = spec.flatten === false ? ownArguments(this.#input) : [];
    const rest = declared.reduce((shape, { paths }) => withhold(shape, paths[0]), this.#input);
    this.flattened = flatten(rest, { declared, maxArgs: UNLIMITED_ARGS });
  }

  publish(profile: Profile): PublishedTool {
    const { name, title, description, outputSchema, annotations } = this.spec;
    return {
      name,
      ...(title && { title }),
      description,
      inputSchema: schemaForProfile(this.flattened.schema, this.flattened.scope, profile),
      ...(outputSchema && { outputSchema }),
      annotations,
    };
  }

  wholeDescription(): string {
    return this.spec.description;
  }

  resultShape(): Shape {
    const { outputSchema } = this.spec;
    return outputSchema ? normaliserOf(outputSchema, this.name, 'outputSchema').shapeOf(outputSchema) : ANY;
  }

  searchDocument(): SearchDocument {
    const { name, title = '', description } = this.spec;
    return { name, operationId: name, summary: title, description, tags: [], readOnly: this.readOnly };
  }

  prepare({ nested, scope, conformer, complaints }: Arguments, call: Call): ReturnType<Runner['prepare']> {
    const { value, issues } = conformer.check(complete(nested, this.#input), this.#input);
    complaints.push(...issues.map((issue) => explainIssue(issue, scope, () => true)));
    if (complaints.length > 0) throw wrongArguments(complaints);
    const body = quoteBigIntegers(valueAt(value, ['body']) ?? {});
    return this.spec.prepare(isObject(body) ? body : {}, call);
  }
}
