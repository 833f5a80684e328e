'use strict';
const test = require('node:test');
const assert = require('node:assert');
const app = require('./index');

test('typeOf', () => {
  assert.deepStrictEqual(app.typeOf('a.html'), 'text/html');
});
