'use strict';
// Run with the consumer as the working directory.
const app = require(process.cwd());

for (const args of [['A=b#c', 'A'], ['A="x y"', 'A']]) {
  try {
    console.log(String(require('node:util').inspect(app.setting(...args), { breakLength: Infinity })));
  } catch (err) {
    console.log('throws:', err.message.split('\n')[0]);
  }
}
