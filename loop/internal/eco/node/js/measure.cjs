// Measures the changed files in a process where Jest or Vitest runs them transformed. It writes what Node.js itself
// would for a file with a source map. Load it before the code under test.
'use strict';

const { randomUUID } = require('node:crypto');
const { mkdirSync, readFileSync, writeFileSync } = require('node:fs');
const { Session } = require('node:inspector');
const { dirname, join, resolve } = require('node:path');
const { fileURLToPath, pathToFileURL } = require('node:url');
const vm = require('node:vm');
const { settings, emit } = require('./events.cjs');

const wanted = new Set(settings.cover.map((file) => join(settings.root, file)));
/** @type {Map<string, string>} the code that ran for each of these files */
const compiled = new Map();

/** @param {string} name @returns {string} */
const fileOf = (name) => (name.startsWith('file://') ? fileURLToPath(name) : name).replace(/\?.*/, '');

/** @param {string} code @param {any} options */
function note(code, options) {
  const file = fileOf(String(options?.filename ?? options?.identifier ?? ''));
  if (wanted.has(file)) compiled.set(file, code);
}

for (const [name, place] of Object.entries({ Script: 1, SourceTextModule: 1, runInThisContext: 1, runInContext: 2, compileFunction: 2 })) {
  if (!vm[name]) continue;
  vm[name] = new Proxy(vm[name], {
    apply(target, self, args) {
      note(args[0], args[place]);
      return Reflect.apply(target, self, args);
    },
    construct(target, args, kind) {
      note(args[0], args[place]);
      return Reflect.construct(target, args, kind);
    },
  });
}

process.env.NODE_V8_COVERAGE = settings.coverage; // for the programs that tests start
const session = new Session();
session.connect();
session.post('Profiler.enable');
session.post('Profiler.startPreciseCoverage', { callCount: true, detailed: true });

/** @param {string} file @param {string} code @returns {object | undefined} */
function sourceMapOf(file, code) {
  const inline = /.*sourceMappingURL=data:application\/json[^,]*,([\w+/=]+)/s.exec(code);
  const lineLengths = code.split('\n').map((line) => line.length);
  if (inline) {
    const data = JSON.parse(Buffer.from(inline[1], 'base64').toString());
    const sources = data.sources.length === 1 ? [file] : data.sources.map((/** @type {string} */ name) => resolve(dirname(file), name));
    return { lineLengths, data: { mappings: data.mappings, sources: sources.map((/** @type {string} */ name) => pathToFileURL(name).href) } };
  }
  const before = code.indexOf(readFileSync(file, 'utf8'));
  return before < 0 ? undefined : { before };
}

/** Tells whether a script is a wanted file of a package, as Vitest leaves them to Node.js, and was measured block by block.
 * @param {import('node:inspector').Profiler.ScriptCoverage} script */
function isWantedPackage({ url, functions }) {
  if (!url.includes('/node_modules/') || compiled.has(fileOf(url))) return false;
  const file = fileOf(url).replace(/\/node_modules\/\.(pnpm|bun)\/[^/]+\/node_modules\//, '/node_modules/');
  return wanted.has(file) && functions.every((f) => f.isBlockCoverage || f.ranges[0].count === 0);
}

/** Writes what has run since the last call. */
module.exports = function take() {
  session.post('Profiler.takePreciseCoverage', (error, taken) => {
    if (error) return emit({ type: 'unmeasured' });
    const result = taken.result.filter((script) => compiled.has(fileOf(script.url)));
    const maps = Object.fromEntries(result.map(({ url }) => [url, sourceMapOf(fileOf(url), compiled.get(fileOf(url)))]));
    result.push(...taken.result.filter(isWantedPackage));
    // The repository's other scripts are only named, since one may be a built copy of a changed file.
    const isOwn = (/** @type {string} */ url) => url.includes(`${settings.root}/`) && !url.includes('/node_modules/');
    result.push(...taken.result.filter(({ url }) => isOwn(url) && !(url in maps)).map(({ url }) => ({ url })));
    mkdirSync(settings.coverage, { recursive: true });
    if (result.length > 0) writeFileSync(join(settings.coverage, `${randomUUID()}.json`), JSON.stringify({ result, 'source-map-cache': maps }));
  });
};
