// Watches AVA through the events that its own reporters read.
'use strict';

const { join } = require('node:path');
const { pathToFileURL } = require('node:url');
const { settings, entry, emit, claim, fromRoot, failure } = require('./events.cjs');

/** @type {Set<string>} the files that have declared a test */
const loaded = new Set();

/** @param {any} error as AVA serialises it @returns {string} */
function describe(error) {
  const details = (error.formattedDetails ?? error.values ?? []).map((/** @type {any} */ part) => `${part.label}\n${part.formatted}`);
  const frames = (error.stack ?? '').split('\n').filter((/** @type {string} */ line) => /^\s+at /.test(line));
  return [error.message || error.formattedError, ...details, ...frames].filter(Boolean).join('\n');
}

/** @param {{type: string, testFile?: string, title?: string, err?: any, skip?: boolean, todo?: boolean, knownFailing?: boolean}} event */
function tell(event) {
  if (!event.testFile) return;
  const suite = fromRoot(event.testFile);
  const name = event.title;
  switch (event.type) {
    case 'selected-test':
      loaded.add(suite);
      emit({ type: 'start', suite });
      if (event.skip || event.todo) emit({ type: 'result', suite, name, status: 'skipped' });
      break;
    case 'test-passed':
      emit({ type: 'result', suite, name, status: event.knownFailing ? 'skipped' : 'passed' });
      break;
    case 'test-failed':
      emit({ type: 'result', suite, name, ...failure(describe(event.err), suite) });
      break;
    case 'hook-failed':
    case 'internal-error':
    case 'uncaught-exception':
    case 'unhandled-rejection':
      emit({ type: 'result', suite, unloadable: !loaded.has(suite), ...failure(describe(event.err), suite) });
      break;
    case 'worker-finished':
      if (!(/** @type {any} */ (event).forcedExit)) emit({ type: 'end', suite });
  }
}

function watch() {
  claim();
  const namesFiles = process.argv.slice(2).some((arg) => !arg.startsWith('-'));
  process.argv = process.argv.filter((arg) => !['--fail-fast', '--update-snapshots', '-u'].includes(arg));
  if (settings.only && !namesFiles) {
    const here = settings.only.map((file) => join(settings.root, file)).filter((file) => file.startsWith(`${process.cwd()}/`));
    process.argv.push(...here.map((file) => file.slice(process.cwd().length + 1)));
  }
  const home = entry.slice(0, entry.lastIndexOf('/node_modules/ava/'));
  import(pathToFileURL(join(home, 'node_modules/ava/lib/run-status.js')).href).then(({ default: { prototype } }) => {
    const { emitStateChange } = prototype;
    prototype.emitStateChange = function (/** @type {any} */ event) {
      tell(event);
      return emitStateChange.call(this, event);
    };
  }, () => {}); // then only the exit code is known
}

module.exports = { watch };
