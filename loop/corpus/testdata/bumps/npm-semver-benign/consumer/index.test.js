'use strict';
const test = require('node:test');
const assert = require('node:assert');
const app = require('./index');

test('newer', () => {
  assert.deepStrictEqual(app.newer('2.0.0', '1.0.0'), true);
});
