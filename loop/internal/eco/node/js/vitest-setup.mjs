// A set-up file for Vitest, which plants the canary after a file's own tests. Where it cannot, it plants nothing.
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';

/** @param {{mode: string, tasks?: any[]}} task @returns {boolean} whether a test in it will run */
const runs = (task) => task.mode === 'run' && (!task.tasks || task.tasks.some(runs));

try {
  const require = createRequire(process.env.AUTONOM_VITEST);
  const home = dirname(require.resolve('vitest/package.json'));
  const here = dirname(new URL(import.meta.url).pathname);
  const { canary } = require(decodeURI(join(here, 'settings.json')));
  const mustFail = require(decodeURI(join(here, 'canary.cjs')));
  const vitest = await import(pathToFileURL(join(home, 'dist/index.js')).href);
  const { getCurrentSuite } = vitest.TestRunner ?? (await import(pathToFileURL(join(home, 'dist/suite.js')).href));

  const collector = getCurrentSuite();
  const { collect } = collector;
  collector.collect = async function (/** @type {unknown} */ file) {
    collector.collect = collect;
    vitest.test.fails(canary, () => mustFail({ expect: vitest.expect }));
    const suite = await collect.call(this, file);
    const own = suite.tasks.filter((/** @type {{name: string}} */ task) => task.name !== canary);
    if (!own.some(runs)) suite.tasks = own; // else it would set off the hooks of a skipped file
    return suite;
  };
} catch {
  // The report stays unchallenged.
}
