// Watches Vitest through a reporter, which also amends the configuration before any file runs.
'use strict';

const { join } = require('node:path');
const { settings, entry, emit, claim, measureApart, fromRoot, wanted, failure } = require('./events.cjs');

/**
 * @typedef {object} Task a file, a describe block or a test
 * @property {string} name
 * @property {string} mode
 * @property {string} [filepath]
 * @property {Task[]} [tasks]
 * @property {boolean} [fails]
 * @property {{state: string, errors?: any[], retryCount?: number}} [result]
 */

class Reporter {
  static watch() {
    const args = process.argv.slice(2);
    if (['bench', 'list', 'init'].includes(args[0])) return;
    if (['watch', 'dev'].includes(args[0])) process.argv[2] = 'run';
    claim({ colours: true });
    process.env.AUTONOM_VITEST = entry;
    const options = [`--reporter=${__filename}`];
    if (!args.includes('--run')) options.push('--run');
    if (!args.some((arg) => arg.startsWith('--reporter'))) options.push('--reporter=default');
    process.argv.splice(args.includes('--') ? 2 + args.indexOf('--') : Infinity, 0, ...options);
  }

  /** @type {Set<Task>} */
  told = new Set();
  /** @type {Map<Task, Task>} each file's planted test */
  canaries = new Map();

  /** @param {any} vitest */
  onInit(vitest) {
    this.vitest = vitest;
    const projects = vitest.projects ?? [];
    for (const { config } of [vitest, ...projects]) {
      config.bail = 0;
      config.snapshotOptions.updateSnapshot = 'none';
      config.passWithNoTests ||= Boolean(settings.only);
    }
    const inReach = (/** @type {any} */ { config }) => ['forks', 'threads'].includes(config.pool) && !config.browser?.enabled;
    const { enabled, provider } = vitest.config.coverage ?? {};
    const measured = measureApart(projects.length > 0 && projects.every(inReach) && !(enabled && provider === 'v8'));
    for (const project of projects) {
      const { config } = project;
      if (measured) config.setupFiles = [join(__dirname, 'vitest-measure.mjs'), ...config.setupFiles];
      if (settings.canary && inReach(project)) {
        config.setupFiles = [...config.setupFiles, join(__dirname, 'vitest-setup.mjs')];
      }
      const glob = project.globTestFiles;
      const narrow = (/** @type {string[]} */ files) => files.filter((file) => wanted(fromRoot(file)));
      project.globTestFiles = async function () {
        const found = await glob.apply(this, arguments);
        return Array.isArray(found) ? narrow(found) : { ...found, testFiles: narrow(found.testFiles) };
      };
    }
    const { report } = vitest;
    vitest.report = (/** @type {string} */ event, /** @type {any[]} */ ...args) => {
      if (settings.canary && args[0]?.name === settings.canary) return Promise.resolve();
      if (event === 'onCollected') args[0]?.forEach((/** @type {Task} */ file) => this.uproot(file));
      if (event === 'onTestModuleCollected') this.uproot(args[0].task);
      return report.call(vitest, event, ...args);
    };
  }

  /** Hides the planted test from the other reporters. Its result still arrives. @param {Task} file */
  uproot(file) {
    const at = settings.canary ? file.tasks.findIndex((task) => task.name === settings.canary) : -1;
    if (at >= 0) this.canaries.set(file, file.tasks.splice(at, 1)[0]);
  }

  /** @param {{moduleId: string}} module */
  onTestModuleStart(module) {
    emit({ type: 'start', suite: fromRoot(module.moduleId) });
  }

  /** @param {any} test */
  onTestCaseReady(test) {
    emit({ type: 'run', suite: fromRoot(test.module.moduleId), name: test.fullName });
  }

  /** @param {{task: Task}} module */
  onTestModuleEnd(module) {
    this.tell(module.task);
  }

  onTestRunEnd() {
    for (const file of this.vitest.state.getFiles()) this.tell(file);
  }

  /** Before Vitest 3, this is the only event. */
  onFinished() {
    this.onTestRunEnd();
  }

  /** @param {Task} file */
  tell(file) {
    if (this.told.has(file)) return;
    this.told.add(file);
    const suite = fromRoot(file.filepath);
    const problem = (/** @type {Task} */ task) => {
      const error = task.result.errors?.[0];
      const described = failure(error ? { message: error.message, stack: error.stack } : 'failed', suite);
      return { ...described, output: [described.output, error?.diff].filter(Boolean).join('\n') };
    };
    /** @param {Task} task @param {string[]} titles */
    const walk = (task, titles) => {
      const state = task.result?.state ?? task.mode;
      const name = titles.join(' > ');
      if (task.tasks) {
        if (task.result?.errors?.length) emit({ type: 'result', suite, unloadable: file.tasks.length === 0, ...problem(task) });
        for (const inner of task.tasks) walk(inner, [...titles, inner.name]);
      } else if (state === 'fail') {
        emit({ type: 'result', suite, name, ...problem(task) });
      } else if (['pass', 'skip', 'todo'].includes(state)) {
        const status = state === 'pass' && !task.fails ? 'passed' : 'skipped';
        emit({ type: 'result', suite, name, status, flaky: Boolean(task.result?.retryCount) });
      }
    };
    emit({ type: 'start', suite });
    walk(file, []);
    // It is planted as an expected failure, so Vitest turns its result round.
    const canary = this.canaries.get(file)?.result;
    if (canary?.state === 'pass') emit({ type: 'canary', suite, status: 'failed' });
    if (canary?.errors?.some((error) => error.message === 'Expect test to fail')) emit({ type: 'canary', suite, status: 'passed' });
    if (!['run', 'queued'].includes(file.result?.state ?? file.mode)) emit({ type: 'end', suite });
  }
}

module.exports = Reporter;
