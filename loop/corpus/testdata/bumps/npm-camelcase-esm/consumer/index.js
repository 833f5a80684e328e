'use strict';
const camelCase = require('camelcase');

function field(name) {
  return camelCase(name);
}

module.exports = { field };
