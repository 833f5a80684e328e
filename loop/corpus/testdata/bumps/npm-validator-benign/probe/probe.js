'use strict';
// Run with the consumer as the working directory.
const app = require(process.cwd());

for (const args of [['80'], ['080'], ['70000']]) {
  try {
    console.log(String(require('node:util').inspect(app.isPort(...args), { breakLength: Infinity })));
  } catch (err) {
    console.log('throws:', err.message.split('\n')[0]);
  }
}
