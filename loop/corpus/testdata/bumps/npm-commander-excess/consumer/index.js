'use strict';
const { Command } = require('commander');

function port(args) {
  const program = new Command().exitOverride().option('--port <n>');
  program.parse(args, { from: 'user' });
  return program.opts().port;
}

module.exports = { port };
