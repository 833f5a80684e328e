'use strict';
const test = require('node:test');
const assert = require('node:assert');
const app = require('./index');

test('byLength', () => {
  assert.deepStrictEqual(app.byLength(['a']), { '1': [ 'a' ] });
});
