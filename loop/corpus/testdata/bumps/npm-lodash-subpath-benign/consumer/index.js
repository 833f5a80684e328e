'use strict';
const groupBy = require('lodash/groupBy');

function byLength(words) {
  return groupBy(words, 'length');
}

module.exports = { byLength };
