'use strict';
const test = require('node:test');
const assert = require('node:assert');
const app = require('./index');

test('port', () => {
  assert.deepStrictEqual(app.port(['--port', '80']), '80');
});
