// Watches node:test inside each test file's process. A reporter would not do: it
// cannot tell which file a helper's test belongs to, nor which test ended the process.
'use strict';

const { createHook, AsyncResource } = require('node:async_hooks');
const { existsSync, readFileSync, realpathSync } = require('node:fs');
const { settings, entry, emit, claim, claimed, fromRoot, wanted, leftOut, steady, failure } = require('./events.cjs');
const mustFail = require('./canary.cjs');

/**
 * The runner's own object for a test or a describe block.
 * @typedef {object} Test
 * @property {string} name
 * @property {?Test} parent
 * @property {Test} root
 * @property {Test[]} subtests
 * @property {boolean} passed
 * @property {boolean} skipped
 * @property {boolean} isTodo
 * @property {boolean} [expectFailure]
 * @property {?string} message
 * @property {any} error
 * @property {string} [reportedType]
 * @property {{file: string, line: number}} [loc]
 */

/** Has the runner start `true` for each file that is not wanted, since a Node that only exits is slow to start. */
function passOverUnwantedFiles() {
  const { prototype } = /** @type {any} */ (require('node:child_process').ChildProcess);
  const { spawn } = prototype;
  prototype.spawn = function (/** @type {{args: string[], envPairs?: string[]}} */ options) {
    const isTestFile = options.envPairs?.some((pair) => pair.startsWith('NODE_TEST_CONTEXT='));
    const files = options.args.slice(1).filter((word) => existsSync(word));
    const unwanted = isTestFile && files.length > 0 && !files.some((name) => wanted(fromRoot(name)) || wanted(fromRoot(realpathSync(name))));
    return spawn.call(this, unwanted ? { ...options, file: 'true', args: ['true'] } : options);
  };
}

exports.watch = function watch() {
  const child = Boolean(process.env.NODE_TEST_CONTEXT);
  const shared = !child && process.execArgv.includes('--test'); // it runs tests only if files are not isolated
  const file = shared ? '' : fromRoot(entry);
  if (!child && !shared && (!entry || entry.includes('/node_modules/'))) return;
  if (child && !wanted(file)) process.exit(0);
  if (child) claim();
  if (shared && settings.only) passOverUnwantedFiles();
  const text = shared || !entry ? '' : readFileSync(entry, 'utf8');
  const declares = text.includes('node:test');
  // A script of bare assertions is one test. A helper, or a file that asserts nothing, is none.
  const bare = child && !declares && /\b(assert|expect|throw)\b/.test(text) && !/\bexports?\b/.test(text);
  const announced = child || declares;
  if (!child && !shared && !declares && !/test|spec/.test(file)) return;

  const outside = new AsyncResource('autonom');
  /** @type {Set<Test>} */
  const done = new Set();
  /** @type {Test | undefined} */
  let root, canary;
  let watching = false, running = false, failed = false, drained = false;
  let uncaught;

  const suiteOf = (/** @type {Test} */ test) => file || (test.parent === root ? fromRoot(test.loc?.file ?? '') : suiteOf(test.parent));
  const nameOf = (/** @type {Test} */ test) => (test.parent === root ? test.name : `${nameOf(test.parent)} > ${test.name}`);
  const excused = (/** @type {Test} */ test) => test !== root && (test.isTodo || Boolean(test.expectFailure) || excused(test.parent));
  const isGroup = (/** @type {Test} */ test) => test.reportedType === 'suite';
  const unfinished = (/** @type {Test} */ test) => test.subtests.some((t) => t !== canary && !done.has(t) && (!isGroup(t) || unfinished(t)));

  /**
   * Reports whether a test is no part of those that are to run alone. The steps of a test are never taken apart.
   * @param {Test} test @param {string} suite @param {string} name @returns {boolean}
   */
  function aside(test, suite, name) {
    if (!settings.alone || isGroup(test)) return false;
    for (let above = test.parent; above !== root; above = above.parent) if (!isGroup(above)) return false;
    return !settings.alone.some((id) => id.Suite === suite && (!id.Name || `${id.Name} > `.startsWith(`${steady(name)} > `)));
  }

  /** @param {Test} test one that has just ended */
  function record(test) {
    const suite = suiteOf(test), name = nameOf(test);
    // A test that never ran has only its parent's error to tell why.
    let blamed = test;
    while (blamed.error?.failureType === 'cancelledByParent' && blamed.parent?.error) blamed = blamed.parent;
    const problem = () => failure(blamed.error?.cause ?? blamed.error, suite, test.loc?.line);
    if (excused(test) || (test.skipped && test.passed)) {
      emit({ type: 'result', suite, name, status: 'skipped', message: test.message ?? '' });
    } else if (!test.passed || test.error) {
      failed = true;
      emit({ type: 'result', suite, name: isGroup(test) ? '' : name, ...problem() });
    } else if (!isGroup(test)) {
      const ok = test.subtests.every((t) => (t.passed && !t.error) || t.isTodo);
      emit({ type: 'result', suite, name, status: ok ? 'passed' : 'failed', group: test.subtests.length > 0 });
    }
  }

  function plant() {
    const before = root.subtests.length;
    require('node:test').test(settings.canary, { todo: true }, () => mustFail());
    canary = root.subtests[before];
    if (!canary) return;
    canary.report = () => {};
    const runHook = root.runHook;
    root.runHook = function (/** @type {string} */ kind, /** @type {any} */ args) {
      return args?.ctx?.name === settings.canary ? Promise.resolve() : runHook.call(this, kind, args);
    };
  }

  function attach() {
    watching = true;
    claim();
    if (file && !announced) emit({ type: 'start', suite: file });
    const prototype = Object.getPrototypeOf(root);
    const { run, postRun } = prototype;
    const ours = (/** @type {Test} */ test) => test.root === root && test !== root && test.name !== settings.canary;
    prototype.run = function () {
      if (ours(this)) {
        running = true;
        const suite = suiteOf(this), name = nameOf(this);
        if (aside(this, suite, name) || leftOut(suite, name)) Object.assign(this, { skipped: true, fn() {} });
        emit({ type: 'run', suite, name, line: this.loc?.line });
      }
      return run.apply(this, arguments);
    };
    prototype.postRun = function () {
      if (!done.has(this) && ours(this)) record(this);
      done.add(this);
      return postRun.apply(this, arguments);
    };
    if (!settings.canary) return;
    // Once the file has declared its tests, and only if they have not all run by then.
    queueMicrotask(() => unfinished(root) && root.subtests.some((t) => !t.skipped) && outside.runInAsyncScope(plant));
  }

  const hook = createHook({
    init(_id, type, _trigger, resource) {
      if (type === 'Test' && !root) {
        root = resource;
      } else if (type === 'Test') {
        hook.disable();
        if (resource.constructor.name !== 'FileTest') attach(); // else each file gets a process
      } else if (!child && claimed()) {
        hook.disable();
      }
    },
  }).enable();

  if (shared) return;
  if (announced) emit({ type: 'start', suite: file });
  process.on('uncaughtExceptionMonitor', (error) => {
    uncaught = error;
    const fatal = watching ? !running : announced && process.listenerCount('uncaughtException') === 0;
    if (!fatal) return;
    failed = true;
    const unloadable = bare ? error instanceof SyntaxError || /MODULE_NOT_FOUND/.test(error?.code) : error?.code !== 'ERR_ASSERTION';
    emit({ type: 'result', suite: file, name: bare && !watching && !unloadable ? file : '', unloadable, ...failure(error, file) });
  });
  process.on('beforeExit', () => (drained = true));
  process.on('exit', (code) => {
    if (watching && unfinished(root)) return;
    const name = bare && !watching ? file : '';
    if (code !== 0 && !failed && (child || watching)) {
      emit({ type: 'result', suite: file, name, ...failure(uncaught ?? `its process exited with code ${code}`, file) });
    } else if (code === 0 && name && drained) {
      emit({ type: 'result', suite: file, name, status: 'passed' });
    }
    if (settings.canary && (running || name)) challenge();
    if (watching || announced) emit({ type: 'end', suite: file });
  });

  function challenge() {
    if (canary && done.has(canary) && !canary.skipped) {
      emit({ type: 'canary', suite: file, status: canary.passed ? 'passed' : 'failed' });
    }
    try {
      mustFail(); // again, for code that was loaded after the planted test
      emit({ type: 'canary', suite: file, status: 'passed' });
    } catch {
      // as it must
    }
  }
};
