'use strict';
const test = require('node:test');
const assert = require('node:assert');
const app = require('./index');

test('keep', () => {
  assert.deepStrictEqual(app.keep('a', 5000), 1);
});
