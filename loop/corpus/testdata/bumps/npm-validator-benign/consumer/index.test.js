'use strict';
const test = require('node:test');
const assert = require('node:assert');
const app = require('./index');

test('isPort', () => {
  assert.deepStrictEqual(app.isPort('80'), true);
});
