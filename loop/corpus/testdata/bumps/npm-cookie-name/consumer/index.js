'use strict';
const cookie = require('cookie');

function header(name, value) {
  return cookie.serialize(name, value);
}

module.exports = { header };
