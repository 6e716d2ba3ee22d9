import type { Project } from '../../config/project.js';
import { EACH, type FieldPath, pathToString, startsWith } from '../../model/field-path.js';
import { isObject, type Json } from '../../model/json.js';
import type { Scope } from '../../schema/binding.js';
import { itemsOf } from '../../schema/branch.js';
import { fieldsOf, outlineOf } from '../../schema/outline.js';
import type { Shape } from '../../schema/shape.js';
import { ConvertedTool } from '../../tools/converted-tool.js';
import { estimateTokens, type Tool } from '../../tools/tool.js';
import type { Finding } from '../check/finding.js';
import { accessOf, faultOf, type SurveyOptions, withProgress } from '../survey.js';

/** Fields shown of one input, beyond those on the way to an argument. */
const MAX_EXTRA_FIELDS = 60;
const MAX_DEPTH = 20;

export interface InputField {
  name: string;
  path: string;
  type: string;
  required?: true;
  /** Why no argument fills it. */
  fate?: 'fixed' | 'not offered';
  /** It has fields that are not shown. */
  more?: true;
  fields?: InputField[];
}

export interface FlatArgument {
  name: string;
  type: string;
  required: boolean;
  folded: boolean;
  paths: string[];
  description: string;
}

export interface ReportedTool {
  name: string;
  operation: string;
  service: string;
  access: string;
  description: string;
  tokens: number;
  input: InputField[];
  arguments: FlatArgument[];
}

export interface ReportData {
  title: string;
  /** Of what `tools/list` gives, which in search mode is only the search tools. */
  listedTokens: number;
  tools: ReportedTool[];
  findings: readonly Finding[];
}

const member = (schema: Json | undefined, key: string): Json | undefined =>
  isObject(schema) ? schema[key] : undefined;

function flatArguments(
  scope: Scope,
  schema: Json | undefined,
  prefix: string,
  base: FieldPath,
): (FlatArgument & { reach: FieldPath[] })[] {
  return scope.bindings.flatMap(({ name, paths, required, form, inner }) => {
    const published = member(member(schema, 'properties'), name);
    let item = published;
    const levels: (typeof EACH)[] = [];
    for (; member(item, 'items'); item = member(item, 'items')) levels.push(EACH);
    const reach = paths.map((path) => [...base, ...path]);
    const own = {
      name: prefix + name,
      type: `${member(item, 'type')}${pathToString(levels)}`,
      required,
      folded: form === 'folded',
      paths: reach.map(pathToString),
      description: String(member(published, 'description') ?? ''),
      reach,
    };
    const inside = inner
      ? flatArguments(inner.scope, item, `${own.name}${pathToString(levels)}.`, [...base, ...paths[0], ...levels])
      : [];
    return [own, ...inside];
  });
}

/** The definition's own input, breadth first. */
function nestedInput({ recipe: { plan } }: ConvertedTool, reach: readonly FieldPath[]): InputField[] {
  const root: InputField = { name: '', path: '', type: '' };
  const queue: { into: InputField; holder: Shape; path: FieldPath; within: string[] }[] = [
    { into: root, holder: outlineOf(plan.wire), path: [], within: [] },
  ];
  const targets = [...reach, ...plan.fixed.map(({ path }) => path)];
  let room = MAX_EXTRA_FIELDS;
  for (const { into, holder, path: base, within } of queue) {
    const fields = [...fieldsOf(holder)];
    const leadsOn = targets.some((target) => target.length > base.length && startsWith(target, base));
    if (!leadsOn) room -= fields.length;
    if (fields.length === 0) continue;
    if (!leadsOn && (room < 0 || base.length > MAX_DEPTH || within.includes(holder.origin))) {
      into.more = true;
      continue;
    }
    into.fields = fields.map(([name, shape]) => {
      const path = [...base, name];
      const levels: (typeof EACH)[] = [];
      let inner = outlineOf(shape);
      for (; inner.facts.types?.[0] === 'array' && levels.length < 4; inner = outlineOf(itemsOf(inner)))
        levels.push(EACH);
      const isReached = reach.some((other) => startsWith(other, path) || startsWith(path, other));
      const isFixed = plan.fixed.some((rule) => rule.path.length === path.length && startsWith(rule.path, path));
      const isLeftOut =
        !isReached && base.length > 0 && !into.fate && !targets.some((other) => startsWith(other, path));
      const field: InputField = {
        name,
        path: pathToString(path),
        type:
          base.length === 0 && name !== 'body'
            ? ''
            : `${inner.facts.types?.join(' | ') ?? 'any'}${pathToString(levels)}`,
        ...(base.length > 0 && holder.parts.required.includes(name) && { required: true }),
        ...((isFixed || isLeftOut) && { fate: isFixed ? 'fixed' : 'not offered' }),
      };
      queue.push({ into: field, holder: inner, path: [...path, ...levels], within: [...within, holder.origin] });
      return field;
    });
  }
  return root.fields ?? [];
}

function reportedTool(tool: Tool, tokens: number): ReportedTool {
  const flat = flatArguments(tool.flattened.scope, tool.flattened.schema, '', []);
  const isConverted = tool instanceof ConvertedTool;
  return {
    name: tool.name,
    operation: isConverted ? tool.operation.id : 'hand-written',
    service: isConverted ? tool.source.settings.name : '',
    access: accessOf(tool),
    description: tool.publish('portable').description,
    tokens,
    input: isConverted
      ? nestedInput(
          tool,
          flat.flatMap(({ reach }) => reach),
        )
      : [],
    arguments: flat.map(({ reach, ...argument }) => argument),
  };
}

export async function reportData(
  project: Project,
  findings: readonly Finding[],
  { toolset, onProgress }: SurveyOptions,
): Promise<ReportData> {
  const endpoint = project.endpoint(toolset);
  const { catalog, upstreams } = await endpoint.state();
  const tools: ReportedTool[] = [];
  for (const tool of withProgress(catalog.tools, onProgress))
    if (!faultOf(tool)) tools.push(reportedTool(tool, estimateTokens(tool.publish(catalog.profile))));
  return {
    title: upstreams.map(({ offer: { source } }) => source.service.title ?? source.settings.name).join(', '),
    listedTokens: (await endpoint.listTools()).reduce((sum, tool) => sum + estimateTokens(tool), 0),
    tools,
    findings,
  };
}
