'use strict';
const test = require('node:test');
const assert = require('node:assert');
const app = require('./index');

test('address', () => {
  assert.deepStrictEqual(app.address('/x'), 'http://a.test/x');
});
