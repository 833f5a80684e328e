'use strict';
const validator = require('validator');

function isPort(text) {
  return validator.isPort(text);
}

module.exports = { isPort };
