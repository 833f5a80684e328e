'use strict';
// Run with the consumer as the working directory.
const app = require(process.cwd());

for (const args of [['1.2.3', '1.2.3-rc.1'], ['1.0.0','2.0.0'], ['x','1.0.0']]) {
  try {
    console.log(String(require('node:util').inspect(app.newer(...args), { breakLength: Infinity })));
  } catch (err) {
    console.log('throws:', err.message.split('\n')[0]);
  }
}
