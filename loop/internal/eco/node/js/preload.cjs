// Loaded into every Node process of a check. It watches the outermost test runner, and leaves the rest alone.
'use strict';

if (!process.env.AUTONOM_NODE_NESTED && require('node:worker_threads').isMainThread) {
  const Module = require('node:module');
  const path = require('node:path');
  const { settings, claim, claimed, entry, emit } = require('./events.cjs');

  process.env.NO_COLOR ??= '1'; // many tools here colour even a pipe under CI
  const program = path.basename(process.argv[1] ?? '');
  // Yarn starts a script's programs with its own Node.js, past the stand-in that puts NODE_OPTIONS back.
  if (/^yarn([-.][\w.-]+)?$/.test(program)) process.execPath = path.resolve(__dirname, '../../bin/node');
  const script = process.env.npm_lifecycle_script ?? '';
  const emits = program === 'tsc' && !process.argv.includes('--noEmit');
  if (!emits && settings.linters?.some((linter) => (linter.program === program || entry.includes(`/node_modules/${linter.program}/`)) && script.includes(linter.text))) {
    process.exit(0); // it is a check of its own
  }
  const subject = (/** @type {string[]} */ words) => words.find((word) => !word.startsWith('-'));
  const isThis = (/** @type {{program: string, text: string}} */ step) =>
    step.program === 'npx'
      ? /^npx(-cli\.js)?$/.test(program) && subject(step.text.split(/\s+/).slice(1)) === subject(process.argv.slice(2))
      : step.program === program;
  const step = settings.prelude?.find((step) => isThis(step) && script.includes(step.text));
  if (step) {
    // This comes after the program's own listeners, which may set the code again.
    const announce = process.emit;
    process.emit = function (/** @type {string} */ event, /** @type {unknown} */ code) {
      const heard = announce.apply(this, arguments);
      if (event === 'exit' && (code || process.exitCode)) {
        emit({ type: 'step', name: step.text }); // the host fails the check for it
        process.exitCode = 0;
      }
      return heard;
    };
  }
  const audits = process.argv.slice(1).some((word) => ['aud', 'audit', 'audit-ci'].includes(path.basename(word)));
  if (audits && settings.audits?.some((step) => script.includes(step))) {
    process.exit(0); // the card names it as left out
  }

  if (/\/node_modules\/(vitest|mocha|ava|tap)\//.test(entry)) {
    process.argv = process.argv.filter((word) => !['--watch', '--watch=true', '-w'].includes(word)); // it would never end
  }
  if (/\/node_modules\/vitest\/(vitest\.mjs|dist\/cli[\w-]*\.m?js)$/.test(entry)) {
    require('./vitest.cjs').watch();
  } else if (entry.includes('/node_modules/ava/')) {
    require('./ava.cjs').watch();
  } else if (entry.includes('/node_modules/uvu/')) {
    require('./uvu.cjs').watch();
  } else if (/\/node_modules\/(tape?|jasmine)\//.test(entry)) {
    claim(); // a runner that its tests start is their subject
    process.env.TAP_REPORTER = 'tap';
    if (entry.includes('/node_modules/tap/')) process.argv.splice(2, Infinity, '--reporter=tap', ...process.argv.slice(2).map(asTapReporter));
  } else {
    require('./uvu.cjs').watch(); // its files also run by themselves
    require('./nodetest.cjs').watch();
    keepForeignCoverage();
    const [jest, mocha] = [require('./jest.cjs'), require('./mocha.cjs')];
    const load = Module._load;
    Module._load = function (/** @type {string} */ request) {
      const loaded = load.apply(this, arguments);
      if (claimed()) return loaded;
      if (request === 'jest-config') return jest.watch(loaded);
      if (/mocha(\.c?js)?$/.test(request)) mocha.watch(loaded);
      return loaded;
    };
  }
}

/** Lets c8 use a directory of its own, since it would empty ours, and copies what it has gathered. */
function keepForeignCoverage() {
  const { settings, entry, emit } = require('./events.cjs');
  if (!settings.coverage || !entry.includes('/node_modules/c8/')) return;
  if (process.env.NODE_V8_COVERAGE === settings.coverage) delete process.env.NODE_V8_COVERAGE;
  process.on('exit', () => {
    if (!process.env.NODE_V8_COVERAGE) return; // it only made a report
    try {
      require('node:fs').cpSync(process.env.NODE_V8_COVERAGE, settings.coverage, { recursive: true });
    } catch {
      emit({ type: 'unmeasured' });
    }
  });
}

/** Turns the reporter that a script names for tap into plain TAP. @param {string} word @param {number} i @param {string[]} words */
function asTapReporter(word, i, words) {
  if (['-R', '--reporter'].includes(words[i - 1])) return 'tap';
  return word.replace(/^(-R=?|--reporter=).+/, '$1tap');
}
