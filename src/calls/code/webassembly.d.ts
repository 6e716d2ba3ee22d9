// Node has WebAssembly, but only the compiler's browser library declares it. This is the part that the sandbox uses.
declare namespace WebAssembly {
  class Module {
    private constructor();
  }
  class Memory {
    constructor(pages: { initial: number; maximum: number });
    grow(pages: number): number;
  }
  function compile(bytes: Uint8Array): Promise<Module>;
}
