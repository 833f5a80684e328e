// Stands in for Jest's testRunner, in the process that runs a file: it plants the canary, and takes it out of the result.
'use strict';

const { settings, emit, fromRoot, leftOut } = require('./events.cjs');
const mustFail = require('./canary.cjs');

const takeCoverage = process.env.AUTONOM_JEST_MEASURE && require('./measure.cjs');
const loaded = require(process.env.AUTONOM_JEST_RUNNER);
const real = loaded.default ?? loaded;

/** @param {any} test a test or a block of jest-circus @returns {string} */
const nameOf = (test) => (test.parent.parent ? `${nameOf(test.parent)} > ${test.name}` : test.name);

/** @param {any} block @returns {boolean} whether a test in it will run */
const runs = (block) => !block.mode && (block.type === 'test' || Boolean(block.children?.some(runs)));

/**
 * @param {any} globalConfig
 * @param {any} config
 * @param {{global: any, handleTestEvent?: Function}} environment
 * @param {any} runtime
 * @param {string} file
 * @param {unknown[]} rest
 */
module.exports = async function run(globalConfig, config, environment, runtime, file, ...rest) {
  const suite = fromRoot(file);
  const expectedToFail = new Set();
  let planted = false;

  /** @param {any} state */
  function plant(state) {
    const { test, expect } = environment.global;
    const root = state.rootDescribeBlock;
    if (!test || state.hasFocusedTests || state.testNamePattern || !runs(root)) return;
    const before = root.children.length;
    state.hasStarted = false;
    test(settings.canary, () => mustFail({ expect }));
    state.hasStarted = true;
    planted = root.children.length > before;
  }

  const handle = environment.handleTestEvent;
  environment.handleTestEvent = function (/** @type {any} */ event, /** @type {any} */ state) {
    if (event.name === 'run_start' && settings.canary) plant(state);
    if (event.name === 'test_start' && event.test.name !== settings.canary) {
      const name = nameOf(event.test);
      if (event.test.failing) expectedToFail.add(name);
      if (leftOut(suite, name)) event.test.mode = 'skip';
      emit({ type: 'run', suite, name });
    }
    return handle?.call(this, event, state);
  };

  const result = await real(globalConfig, config, environment, runtime, file, ...rest);
  if (takeCoverage) takeCoverage();
  for (const t of result.testResults) t.failing ||= expectedToFail.has([...t.ancestorTitles, t.title].join(' > '));
  if (planted) uproot(result, suite);
  return result;
};

/** @param {any} result @param {string} suite */
function uproot(result, suite) {
  const at = result.testResults.findIndex((/** @type {any} */ t) => t.title.includes(settings.canary));
  if (at < 0) return emit({ type: 'canary', suite, status: 'passed' });
  const [{ status }] = result.testResults.splice(at, 1);
  result[{ failed: 'numFailingTests', passed: 'numPassingTests' }[status] ?? 'numPendingTests']--;
  if (status === 'failed' || status === 'passed') emit({ type: 'canary', suite, status });
  const sections = (result.failureMessage ?? '').split(/^(?=.*● )/m);
  result.failureMessage = sections.filter((/** @type {string} */ text) => !text.includes(settings.canary)).join('') || null;
}
