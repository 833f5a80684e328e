'use strict';
const { parse } = require('dotenv');

function setting(text, name) {
  return parse(text)[name];
}

module.exports = { setting };
