import type { Operation } from '../model/operation.js';
import { ConvertedTool } from './converted-tool.js';
import { oldAutomaticNames, withOldHash } from './old-names.js';
import { StepsTool } from './steps/steps-tool.js';
import type { Tool } from './tool.js';
import { withPrefix } from './tool-names.js';
import type { ToolSource } from './tool-source.js';

type ServiceTool = ConvertedTool | StepsTool;

/** Finds tools by the names that they had in earlier releases. Nothing is worked out until it is asked for. */
export class RenamedTools {
  readonly #automatic = new Map<ToolSource, Map<Operation, string[]>>();
  #names: Map<Tool, string[]> | undefined;
  #current: Map<string, Tool> | undefined;
  #holders: Map<string, Tool | undefined> | undefined;

  constructor(private readonly tools: readonly Tool[]) {}

  oldNamesOf(tool: Tool): readonly string[] {
    this.#names ??= this.#nameAll();
    return this.#names.get(tool) ?? [];
  }

  /** The tool that has this name, or else the only one that had it. */
  find(name: string): Tool | undefined {
    this.#current ??= new Map(this.tools.map((tool) => [tool.name, tool]));
    const current = this.#current.get(name);
    if (current) return current;
    if (!this.#holders) {
      this.#holders = new Map();
      for (const tool of this.tools)
        for (const old of this.oldNamesOf(tool)) this.#holders.set(old, this.#holders.has(old) ? undefined : tool);
    }
    return this.#holders.get(name);
  }

  /** A name that two services gave had a hash in each. */
  #nameAll(): Map<Tool, string[]> {
    const named = this.tools
      .filter((tool) => tool instanceof ConvertedTool || tool instanceof StepsTool)
      .map((tool) => ({ tool, names: this.#namesInService(tool) }));
    const givers = new Map<string, Set<string>>();
    for (const { tool, names } of named)
      for (const name of names) givers.set(name, (givers.get(name) ?? new Set<string>()).add(tool.serviceName));
    return new Map(
      named.map(({ tool, names }) => {
        const identity = tool instanceof StepsTool ? tool.serviceName : `${tool.serviceName} ${tool.operation.id}`;
        const shared = names.filter((name) => givers.get(name)?.size !== 1);
        return [tool, [...names, ...shared.map((name) => withOldHash(name, identity))]];
      }),
    );
  }

  #namesInService(tool: ServiceTool): string[] {
    const { source } = tool;
    const { mapping, prefix, service, settings } = source;
    if (tool instanceof StepsTool) return [withPrefix(prefix, tool.written.name)];
    const entry = mapping.tools.find(({ rules }) => rules === tool.ownRules);
    if (entry) return [withPrefix(prefix, entry.name)];
    let automatic = this.#automatic.get(source);
    if (!automatic) {
      const taken = [...mapping.stepsTools, ...mapping.tools].map(({ name }) => withPrefix(prefix, name));
      automatic = oldAutomaticNames(service.operations, settings.protocol, prefix, taken);
      this.#automatic.set(source, automatic);
    }
    return automatic.get(tool.operation) ?? [];
  }
}
