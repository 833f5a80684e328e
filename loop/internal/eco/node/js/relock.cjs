// Runs a builder's Yarn 1 or Bun, which download from the addresses in their lockfile and write new ones there.
// Meanwhile those lead to the proxy. Afterwards they are the repository's own again.
'use strict';

const { spawnSync } = require('node:child_process');
const { existsSync, readFileSync, writeFileSync } = require('node:fs');

const [lockfile, program, ...args] = process.argv.slice(2);
const proxy = (process.env.BUN_CONFIG_REGISTRY ?? process.env.YARN_REGISTRY ?? '').replace(/\/$/, '');
const tarball = /https?:\/\/[^\s"]+?((?:\/(@[^/"]+))?\/[^/"]+\/-\/[^\s"#]+\.tgz)/g;

/** @param {(address: string, path: string, scope: ?string) => string} move */
function moveTarballs(move) {
  if (existsSync(lockfile)) writeFileSync(lockfile, readFileSync(lockfile, 'utf8').replace(tarball, move));
}

/** The registry of each package's path and of each scope, where '' stands for no scope. */
const registries = new Map();
moveTarballs((address, path, scope) => {
  const registry = address.slice(0, -path.length);
  registries.set(path, registry).set(scope ?? '', registry);
  return proxy + path;
});

const { status } = spawnSync(program, args, { stdio: 'inherit' });

moveTarballs((address, path, scope) => {
  if (!address.startsWith(proxy)) return address;
  const registry = registries.get(path) ?? registries.get(scope ?? '') ?? registries.get('');
  if (registry) return registry + path;
  return lockfile.endsWith('bun.lock') ? '' : process.env.AUTONOM_HOST_REGISTRY + path; // Bun leaves out its default
});
process.exit(status ?? 1);
