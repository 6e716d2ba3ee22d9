#!/usr/bin/env node
// Starts the commands from V8's code cache, which saves about a fifth of the time to the first tool list. ES modules have
// no such cache before Node 22. V8 ignores one that another version wrote, and then compiles as usual.
import * as errors from '../model/errors.js';

// An `import` of a built-in module reads all its exports, and so loads parts of Node that nothing here needs.
const { existsSync, readFileSync, writeFileSync } = process.getBuiltinModule('node:fs');
const { Script } = process.getBuiltinModule('node:vm');
const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);

const cache = new URL('commands.cache', import.meta.url);
const script = new Script(readFileSync(new URL('commands.js', import.meta.url), 'latin1'), {
  filename: 'commands.js',
  cachedData: existsSync(cache) ? readFileSync(cache) : undefined,
});
script.runInThisContext()(
  (name: string) => (name === './errors.js' ? errors : require(name)),
  (name: string) => import(name),
);

if (process.env.RPC2MCP_WRITE_CODE_CACHE) process.on('exit', () => writeFileSync(cache, script.createCachedData()));
else tuneEngine();

/** A cache is valid only for the flags that it was written under, so this comes last. */
function tuneEngine(): void {
  const { setFlagsFromString } = process.getBuiltinModule('node:v8');
  // The scan of a JSON definition would first run in the interpreter of regular expressions.
  setFlagsFromString('--no-regexp-tier-up');
  // Most of what a start allocates is kept, so a larger young generation would only cost memory.
  setFlagsFromString('--semi-space-growth-factor=1');
  // Node 20 would optimise start-up code that never runs again.
  const isNode20 = process.versions.v8.startsWith('11.');
  if (isNode20) setFlagsFromString('--interrupt-budget=800000');
  setTimeout(() => {
    // Calls are served best by the defaults.
    if (isNode20) setFlagsFromString('--interrupt-budget=67584');
    setFlagsFromString('--semi-space-growth-factor=2');
    // By default the heap grows to several times what a server holds. Set sooner, this adds a full collection to the start.
    setFlagsFromString('--heap-growing-percent=50');
  }, 300).unref();
}
