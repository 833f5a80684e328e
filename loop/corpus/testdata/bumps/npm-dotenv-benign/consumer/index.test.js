'use strict';
const test = require('node:test');
const assert = require('node:assert');
const app = require('./index');

test('setting', () => {
  assert.deepStrictEqual(app.setting('PORT=80', 'PORT'), '80');
});
