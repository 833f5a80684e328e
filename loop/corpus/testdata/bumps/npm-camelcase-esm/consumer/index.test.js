'use strict';
const test = require('node:test');
const assert = require('node:assert');
const app = require('./index');

test('field', () => {
  assert.deepStrictEqual(app.field('first-name'), 'firstName');
});
