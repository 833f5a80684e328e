// Watches uvu, which has no reporter. It queues each suite by binding its runner to it, and that is where the tests are wrapped.
'use strict';

const { emit, claim, failure, wanted, leftOut } = require('./events.cjs');

/** @param {{tests: any[], only: any[], skips?: number}} context @param {string} title */
function wrap(context, title) {
  const suite = failure(new Error('the caller'), '').file;
  if (!suite) return;
  const watched = (/** @type {{name: string, handler: Function}[]} */ tests) => tests.flatMap((test) => {
    const name = title ? `${title} > ${test.name}` : test.name;
    if (!wanted(suite) || leftOut(suite, name)) return [];
    /** @param {unknown} state */
    async function handler(state) {
      emit({ type: 'start', suite });
      emit({ type: 'run', suite, name });
      try {
        await test.handler(state);
        emit({ type: 'result', suite, name, status: 'passed' });
      } catch (error) {
        const problem = failure(error, suite);
        emit({ type: 'result', suite, name, ...problem, output: [problem.output, error?.details].filter(Boolean).join('\n') });
        throw error;
      } finally {
        emit({ type: 'end', suite });
      }
    }
    return [{ ...test, handler }];
  });
  Object.assign(context, { tests: watched(context.tests), only: watched(context.only) });
}

/** Waits for uvu to load, which it shows by making its queue. */
function watch() {
  const settle = (/** @type {unknown} */ value) => {
    Object.defineProperty(globalThis, 'UVU_QUEUE', { value, writable: true, configurable: true, enumerable: true });
    claim();
    const { bind } = Function.prototype;
    Function.prototype.bind = function (/** @type {any[]} */ ...args) {
      if (this.name === 'runner' && Array.isArray(args[1]?.tests) && Array.isArray(args[1].only)) wrap(args[1], args[2]);
      return bind.apply(this, args);
    };
  };
  // The setter is inherited, so that a runner which looks for leaked globals finds none.
  Object.defineProperty(Object.getPrototypeOf(globalThis), 'UVU_QUEUE', { set: settle, configurable: true });
}

module.exports = { watch };
