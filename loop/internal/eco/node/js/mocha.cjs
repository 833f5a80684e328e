// Watches Mocha's runner, beside whichever reporter is configured. In parallel mode it does so in each worker.
'use strict';

const { createRequire } = require('node:module');
const { settings, emit, claim, fromRoot, wanted, leftOut, failure } = require('./events.cjs');
const mustFail = require('./canary.cjs');

const watched = new WeakSet();
let busy = false; // a Mocha that a test starts is its subject
let unloadable = 0;

/** @param {any} Mocha a module that may be Mocha's main one */
exports.watch = function watch(Mocha) {
  if (typeof Mocha?.Runner !== 'function' || !Mocha.prototype?.loadFiles || watched.has(Mocha)) return;
  watched.add(Mocha);

  const { loadFilesAsync } = Mocha.prototype;
  if (loadFilesAsync) {
    // Mocha gives up at the first file that does not load, which would hide all the others' results.
    Mocha.prototype.loadFilesAsync = async function (/** @type {unknown[]} */ ...args) {
      if (busy) return loadFilesAsync.apply(this, args);
      const { files } = this;
      for (const file of files) {
        const suite = fromRoot(file);
        emit({ type: 'start', suite });
        this.files = [file];
        try {
          await loadFilesAsync.apply(this, args);
        } catch (error) {
          if (wanted(suite)) {
            unloadable++;
            console.error(error);
            emit({ type: 'result', suite, unloadable: true, ...failure(error, suite) });
          }
        }
        emit({ type: 'end', suite });
      }
      this.files = files;
    };
  }

  const { run } = Mocha.Runner.prototype;
  Mocha.Runner.prototype.run = function () {
    if (!busy) observe(this);
    return run.apply(this, arguments);
  };
};

/** @param {any} test a test, hook or suite @returns {string} */
function nameOf(test) {
  const { parent } = test;
  return parent && !parent.root && parent.file === test.file ? `${nameOf(parent)} > ${test.title}` : test.title;
}

/** @param {any} runner */
function observe(runner) {
  busy = true;
  claim();
  runner.failures += unloadable;
  unloadable = 0;
  const root = runner.suite;
  let current = ''; // the file whose tests are running
  let canary;

  /** @param {string} suite */
  function enter(suite) {
    if (suite === current) return;
    if (current) emit({ type: 'end', suite: current });
    if (suite) emit({ type: 'start', suite });
    current = suite;
  }

  function begin() {
    const keep = (/** @type {any} */ item) => !item.file || wanted(fromRoot(item.file));
    root.suites = root.suites.filter(keep);
    root.tests = root.tests.filter(keep);
    (function unbail(/** @type {any} */ suite) {
      suite.bail(false);
      suite.suites.forEach(unbail);
    })(root);
    let any = false;
    root.eachTest((/** @type {any} */ test) => {
      if (test.file && leftOut(fromRoot(test.file), nameOf(test))) test.pending = true;
      any ||= !test.isPending();
    });
    if (settings.canary && any && runner.total > 0) canary = plant(runner);
  }

  /** @param {any} test a test or a hook @param {any} error */
  function fail(test, error) {
    const victim = test.type === 'hook' && test.title.includes(' each" hook') ? test.ctx?.currentTest : test;
    const suite = victim?.file ? fromRoot(victim.file) : current;
    if (!suite) return;
    const problem = failure(error, suite);
    if (victim?.type === 'test') emit({ type: 'result', suite, name: nameOf(victim), ...problem });
    if (test.type !== 'test') emit({ type: 'result', suite, ...problem, message: `${test.title}: ${problem.message}` });
  }

  const forward = runner.emit;
  runner.emit = function (/** @type {string} */ type, /** @type {any} */ test, /** @type {any} */ error) {
    if (canary && (test === canary || test?.parent === canary)) {
      enter('');
      if (type === 'fail') runner.failures--;
      if (type === 'fail' || type === 'pass') emit({ type: 'canary', status: type === 'fail' ? 'failed' : 'passed' });
      if (type === 'suite end') root.suites = root.suites.filter((/** @type {any} */ suite) => suite !== canary);
      return true;
    }
    const suite = test?.file && !test.root ? fromRoot(test.file) : '';
    if (type === 'start') begin();
    if (suite && (type === 'suite' || type === 'test')) enter(suite);
    if (suite && type === 'test') emit({ type: 'run', suite, name: nameOf(test) });
    if (suite && type === 'pass') emit({ type: 'result', suite, name: nameOf(test), status: 'passed', flaky: test.currentRetry() > 0 });
    if (suite && type === 'pending') emit({ type: 'result', suite, name: nameOf(test), status: 'skipped' });
    if (type === 'fail') fail(test, error);
    if (type === 'suite end' && test.parent?.root) enter('');
    if (type === 'end') {
      enter('');
      busy = false;
    }
    return forward.apply(this, arguments);
  };
}

/** @param {any} runner @returns {any} the planted suite, which comes last and is spared the root's hooks */
function plant(runner) {
  const group = globalThis.describe ?? globalThis.suite;
  const test = globalThis.it ?? globalThis.test;
  if (typeof group !== 'function' || typeof test !== 'function') return undefined;
  const { suites } = runner.suite;
  const before = suites.length;
  let chai;
  try {
    chai = createRequire(`${process.cwd()}/`)('chai');
  } catch {
    // The project does without.
  }
  group(settings.canary, () => void test(settings.canary, () => mustFail({ chai })));
  const canary = suites[before];
  for (const method of ['hookDown', 'hookUp']) {
    const hooks = runner[method];
    runner[method] = function (/** @type {string} */ name, /** @type {Function} */ next) {
      return this.suite === canary ? next() : hooks.call(this, name, next);
    };
  }
  return canary;
}
