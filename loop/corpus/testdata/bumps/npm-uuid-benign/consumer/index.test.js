'use strict';
const test = require('node:test');
const assert = require('node:assert');
const app = require('./index');

test('isID', () => {
  assert.deepStrictEqual(app.isID('x'), false);
});
