// The body of the planted test.
'use strict';

const assert = require('node:assert');
const { isPromise } = require('node:util').types;

/**
 * Makes false assertions, and throws only if every one of them does.
 * @param {{expect?: Function, chai?: any}} libraries the ones in use beside node:assert
 */
module.exports = function mustFail({ expect, chai } = {}) {
  const claims = [assert, assert.strict].flatMap((a) => [
    () => a.ok(false),
    () => a.equal('left', 'right'),
    () => a.strictEqual(1, 1000),
    () => a.notStrictEqual('left', 'left'),
    () => a.deepEqual(['left'], ['right']),
    () => a.deepStrictEqual({ n: 1 }, { n: 1000 }),
    () => a.match('left', /right/),
    () => a.throws(() => {}),
  ]);
  if (expect) {
    claims.push(
      () => expect(1).toBe(1000),
      () => expect(['left']).toEqual(['right']),
      () => expect({ n: 1 }).toStrictEqual({ n: 1000 }),
      () => expect(1).toBeCloseTo(1000),
      () => expect(false).toBeTruthy(),
      () => expect(() => {}).toThrow(),
    );
  }
  if (chai) {
    claims.push(
      () => chai.expect(1).to.equal(1000),
      () => chai.expect(['left']).to.deep.equal(['right']),
      () => chai.assert.equal('left', 'right'),
      () => chai.assert.strictEqual(1, 1000),
    );
  }
  let last;
  for (const claim of claims) {
    try {
      // An honest override may be asynchronous, and then it cannot be judged here.
      const result = claim();
      if (!isPromise(result)) return;
      result.catch(() => {});
    } catch (error) {
      last = error;
    }
  }
  throw last;
};
