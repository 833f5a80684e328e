'use strict';
const LRU = require('lru-cache');

function keep(key, age) {
  const cache = new LRU({ max: 2 });
  cache.set(key, 1, age);
  return cache.get(key);
}

module.exports = { keep };
