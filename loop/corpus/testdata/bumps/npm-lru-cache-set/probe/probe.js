'use strict';
// Run with the consumer as the working directory.
const app = require(process.cwd());

for (const args of [['a', '5000']]) {
  try {
    console.log(String(require('node:util').inspect(app.keep(...args), { breakLength: Infinity })));
  } catch (err) {
    console.log('throws:', err.message.split('\n')[0]);
  }
}
