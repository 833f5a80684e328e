'use strict';
const semver = require('semver');

function newer(a, b) {
  return semver.gt(a, b);
}

module.exports = { newer };
