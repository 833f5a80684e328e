'use strict';
const test = require('node:test');
const assert = require('node:assert');
const app = require('./index');

test('header', () => {
  assert.deepStrictEqual(app.header('id', '7'), 'id=7');
});
