// Runs npm with the given arguments against a registry on loopback that leads to autonom's proxy.
// Versions of npm disagree on how a tarball's address moves to a registry that has a path. This one has none.
'use strict';

const { spawn } = require('node:child_process');
const http = require('node:http');
const { pipeline } = require('node:stream');

/** @type {Record<string, {url: string, path: string}>} by scope, or '': where the proxy serves a registry, and that registry's own path */
const registries = JSON.parse(process.env.AUTONOM_NPM_REGISTRIES);

/** @param {string} path @returns {string[]} the addresses at which the file may be */
function addresses(path) {
  const scope = /\/(@[^/]+)\//.exec(path.replace(/%2f/gi, '/').replace(/%40/g, '@'))?.[1];
  const registry = registries[scope] ?? registries[''];
  const asGiven = path.startsWith(`${registry.path}/`) ? path.slice(registry.path.length) : path;
  // A lockfile may name another mirror, under another path.
  const usual = /(\/@[^/]+)?\/[^/]+\/-\/.+$/.exec(path)?.[0] ?? asGiven;
  return [...new Set([usual, asGiven])].map((file) => registry.url + file);
}

const server = http.createServer((request, response) => {
  /** @param {string[]} urls */
  function ask([url, ...others]) {
    http.get(url, { headers: { accept: request.headers.accept ?? '*/*' } }, (answer) => {
      if (answer.statusCode === 404 && others.length > 0) {
        answer.resume();
        return ask(others);
      }
      response.writeHead(answer.statusCode, answer.headers);
      pipeline(answer, response, () => {});
    }).on('error', () => response.destroy());
  }
  ask(addresses(request.url.replace(/\?.*/, '')));
});

server.listen(0, '127.0.0.1', () => {
  const args = [...process.argv.slice(2), `--registry=http://127.0.0.1:${server.address().port}/`, '--replace-registry-host=always'];
  spawn('npm', args, { stdio: 'inherit' }).on('exit', (code) => process.exit(code ?? 1));
});
