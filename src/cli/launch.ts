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

/**
 * A cache is valid only for the flags that it was written under, so this comes last. Only thresholds may change here:
 * a switch, such as `--no-regexp-tier-up`, breaks what V8 has already compiled.
 */
function tuneEngine(): void {
  const { setFlagsFromString } = process.getBuiltinModule('node:v8');
  // By default the heap grows to several times what a server holds.
  const afterStart = ['--heap-growing-percent=50'];
  if (process.versions.v8.startsWith('11.')) {
    // Node 20 would optimise start-up code that never runs again, and grow a young generation whose objects are all kept.
    setFlagsFromString('--interrupt-budget=800000 --semi-space-growth-factor=1');
    afterStart.push('--interrupt-budget=67584', '--semi-space-growth-factor=2');
  }
  setTimeout(() => setFlagsFromString(afterStart.join(' ')), 300).unref();
}
