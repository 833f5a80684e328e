'use strict';
// Run with the consumer as the working directory.
const app = require(process.cwd());

for (const args of [['x'], ['6ec0bd7f-11c0-43da-975e-2a8ad9ebae0b']]) {
  try {
    console.log(String(require('node:util').inspect(app.isID(...args), { breakLength: Infinity })));
  } catch (err) {
    console.log('throws:', err.message.split('\n')[0]);
  }
}
