import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import {
  newQuickJSWASMModuleFromVariant,
  newVariant,
  type QuickJSContext,
  type QuickJSSyncVariant,
} from 'quickjs-emscripten-core';

const PAGE_BYTES = 65_536;
/** The least that this build of QuickJS starts with. */
const MIN_PAGES = 256;
/** What QuickJS takes for itself: 5 MB of stack, its data and an empty context. */
const OWN_BYTES = 5.5 * 2 ** 20;
/** About 5,000 nested calls. */
const STACK_BYTES = 2 ** 20;

const load = createRequire(import.meta.url);
// The package's types describe its CommonJS build only.
const { default: variant }: { default: QuickJSSyncVariant } = load('@jitl/quickjs-wasmfile-release-sync');
const compiled = readFile(load.resolve('@jitl/quickjs-wasmfile-release-sync/wasm')).then((bytes) =>
  WebAssembly.compile(bytes),
);

/** QuickJS's own memory limit counts blocks and not bytes in this build, so the limit is how far its memory can grow. */
class BoundedMemory extends WebAssembly.Memory {
  /** The last attempt to grow failed. A failed one is followed by a few smaller ones. */
  isExhausted = false;

  constructor(maximum: number) {
    super({ initial: MIN_PAGES, maximum });
  }

  override grow(pages: number): number {
    this.isExhausted = true;
    const before = super.grow(pages);
    this.isExhausted = false;
    return before;
  }
}

/** A QuickJS for one run. It shares no memory with any other, and is dropped whole, so its handles need no disposing. */
export interface Engine {
  context: QuickJSContext;
  memory: { readonly isExhausted: boolean };
}

export async function newEngine(memoryBytes: number): Promise<Engine> {
  const pages = Math.ceil((memoryBytes + OWN_BYTES) / PAGE_BYTES);
  const memory = new BoundedMemory(Math.max(pages, MIN_PAGES));
  const module = await newQuickJSWASMModuleFromVariant(
    newVariant(variant, { wasmModule: await compiled, wasmMemory: memory }),
  );
  const context = module.newRuntime({ maxStackSizeBytes: STACK_BYTES }).newContext();
  // Takes up what the least memory has beyond a small limit. Its handle keeps it alive.
  if (pages < MIN_PAGES) context.evalCode(`new ArrayBuffer(${(MIN_PAGES - pages) * PAGE_BYTES})`);
  return { context, memory };
}
