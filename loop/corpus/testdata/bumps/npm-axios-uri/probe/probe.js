'use strict';
// Run with the consumer as the working directory.
const app = require(process.cwd());

for (const args of [['http://b.test/x']]) {
  try {
    console.log(String(require('node:util').inspect(app.address(...args), { breakLength: Infinity })));
  } catch (err) {
    console.log('throws:', err.message.split('\n')[0]);
  }
}
