// The build puts this in place of `@modelcontextprotocol/server/_shims`. That module loads a whole copy of Ajv
// at start-up, for `elicitInput` and `fromJsonSchema`, and this server calls neither.

export const process = globalThis.process;

export class DefaultJsonSchemaValidator {
  getValidator() {
    throw new Error('This build of the MCP SDK has no JSON Schema validator.');
  }
}
