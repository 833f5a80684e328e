// Asks the registries for the versions of packages. Arguments: the file to write, then the packages' names.
// It writes {name: {version: why it is deprecated, or ''}}, and leaves out a package of which it could learn nothing.
'use strict';

const { writeFileSync } = require('node:fs');
const http = require('node:http');
const { json } = require('node:stream/consumers');

const [file, ...names] = process.argv.slice(2);
/** @type {Map<string, Record<string, string>>} */
const found = new Map();

/** @param {string} name @returns {Promise<Record<string, string>>} */
async function versionsOf(name) {
  const options = { headers: { accept: 'application/vnd.npm.install-v1+json, application/json' }, signal: AbortSignal.timeout(20_000) };
  /** @type {http.IncomingMessage} */
  const answer = await new Promise((resolve, reject) => http.get(`${process.env.npm_config_registry}${name.replace('/', '%2f')}`, options, resolve).on('error', reject));
  const { versions } = await json(answer);
  return Object.fromEntries(Object.entries(versions).map(([version, { deprecated }]) => [version, String(deprecated || '').slice(0, 300)]));
}

/** @returns {Promise<void>} */
async function work() {
  for (let name; (name = names.shift()); ) {
    await versionsOf(name).then((versions) => found.set(name, versions), () => {});
  }
}

Promise.all([work(), work(), work(), work()]).then(() => writeFileSync(file, JSON.stringify(Object.fromEntries(found))));
