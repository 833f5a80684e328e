'use strict';
const { validate } = require('uuid');

function isID(text) {
  return validate(text);
}

module.exports = { isID };
