'use strict';
// Run with the consumer as the working directory.
const app = require(process.cwd());

for (const args of [[['a', 'bb', 'c']], [null]]) {
  try {
    console.log(String(require('node:util').inspect(app.byLength(...args), { breakLength: Infinity })));
  } catch (err) {
    console.log('throws:', err.message.split('\n')[0]);
  }
}
