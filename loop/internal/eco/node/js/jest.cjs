// Watches Jest by amending the configuration that it has read, whoever started it.
'use strict';

const { join } = require('node:path');
const { settings, emit, claim, measureApart, fromRoot, failure } = require('./events.cjs');

/** @param {string} text @returns {string} */
const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** @param {{globalConfig: any, configs: any[]}} read */
function amend(read) {
  if (read.globalConfig.listTests) return read;
  claim();
  const { collectCoverage, coverageProvider } = read.globalConfig;
  const oneRunner = read.configs.every((config) => config.testRunner === read.configs[0].testRunner);
  if (measureApart(oneRunner && !(collectCoverage && coverageProvider === 'v8'))) process.env.AUTONOM_JEST_MEASURE = '1';
  const globalConfig = {
    ...read.globalConfig,
    reporters: [...(read.globalConfig.reporters ?? [['default', {}]]), [__filename, {}]],
    ...{ bail: 0, updateSnapshot: 'none', watch: false, watchAll: false },
    ...{ onlyChanged: false, onlyFailures: false, lastCommit: false, changedSince: undefined },
    ...(settings.only && { passWithNoTests: true, collectCoverage: false }),
  };
  const others = settings.only ? [`^(?!(?:${settings.only.map((file) => literal(join(settings.root, file))).join('|')})$)`] : [];
  // The environment is how Jest's workers learn which runner ours stands in for.
  const runners = read.configs.map((config) => config.testRunner);
  process.env.AUTONOM_JEST_RUNNER = runners[0];
  const configs = read.configs.map((config) => Object.freeze({
    ...config,
    testPathIgnorePatterns: [...config.testPathIgnorePatterns, ...others],
    testRunner: config.testRunner === runners[0] ? join(__dirname, 'jest-runner.cjs') : config.testRunner,
    transformIgnorePatterns: [...config.transformIgnorePatterns, `^${literal(__dirname)}/`],
  }));
  return { ...read, globalConfig: Object.freeze(globalConfig), configs };
}

class Reporter {
  /** @param {any} config the module jest-config @returns {any} its stand-in */
  static watch(config) {
    /** @param {unknown[]} args */
    const readConfigs = (...args) => {
      const read = config.readConfigs(...args);
      return read.then ? read.then(amend) : amend(read);
    };
    /** Before Jest 24. @param {unknown[]} args */
    const readConfig = (...args) => {
      const read = config.readConfig(...args);
      const { globalConfig, configs } = amend({ ...read, configs: [read.projectConfig] });
      return { ...read, globalConfig, projectConfig: configs[0] };
    };
    return { __esModule: true, ...config, ...(config.readConfigs ? { readConfigs } : { readConfig }) };
  }

  /** @param {{path: string}} test */
  onTestStart(test) {
    emit({ type: 'start', suite: fromRoot(test.path) });
  }

  /** @param {{path: string}} test @param {any} result */
  onTestResult(test, result) {
    const suite = fromRoot(test.path);
    for (const t of result.testResults) {
      const name = [...t.ancestorTitles, t.title].join(' > ');
      if (t.status === 'failed') {
        emit({ type: 'result', suite, name, ...failure(t.failureMessages.join('\n'), suite, t.location?.line) });
      } else {
        emit({ type: 'result', suite, name, status: t.status === 'passed' && !t.failing ? 'passed' : 'skipped', flaky: t.invocations > 1 });
      }
    }
    if (result.testExecError) {
      const text = (result.failureMessage ?? '').replace(/.*Test suite failed to run.*\s*/, '').replace(/Jest encountered an unexpected token[^]*?Details:/, '');
      const problem = failure(text || result.testExecError, suite);
      problem.message = problem.message.replace(/\n\s*>? *\d+ \|[^]*/, ''); // the excerpt of code
      emit({ type: 'result', suite, unloadable: result.testResults.length === 0, ...problem });
    }
    emit({ type: 'end', suite });
  }
}

module.exports = Reporter;
