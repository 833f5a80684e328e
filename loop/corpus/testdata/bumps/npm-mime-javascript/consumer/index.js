'use strict';
const mime = require('mime-types');

function typeOf(file) {
  return mime.lookup(file);
}

module.exports = { typeOf };
