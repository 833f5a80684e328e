// A set-up file for Vitest, which measures the changed files. It comes before the repository's own.
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';

const require = createRequire(process.env.AUTONOM_VITEST);
const here = decodeURI(dirname(new URL(import.meta.url).pathname));
try {
  const take = require(join(here, 'measure.cjs'));
  const { afterAll } = await import(pathToFileURL(join(dirname(require.resolve('vitest/package.json')), 'dist/index.js')).href);
  afterAll(() => take());
} catch {
  require(join(here, 'events.cjs')).emit({ type: 'unmeasured' });
}
