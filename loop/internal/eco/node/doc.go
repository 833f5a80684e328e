// Package node is the JavaScript and TypeScript ecosystem: npm, pnpm, Yarn and Bun, the test
// runners node --test, Jest, Vitest, Mocha, AVA, uvu and Bun's own, tsc and ESLint.
//
// Results come from scripts that are loaded into the runner, never from what it
// prints. They share a process with the code under test, so code that is written
// against these very scripts can mislead them.
//
// # Checks
//
// A workspace's test script stands for its members. Without one, each member's own runs, or else the Jest or Vitest that it has settings for.
// A linter or "tsc --noEmit" that the test script chains, as in "eslint . && mocha",
// becomes a check of its own, so that an old complaint cannot hide the tests. Any other package's program before a known runner
// does run, and the tests run even if it fails. A check in the config runs as written.
//
// # Installing
//
// Of two lockfiles, the one that CI installs counts, or else the one that packageManager names. The lockfile is frozen unless CI lets
// the manager update it. The manager sees only manifests, lockfile, settings, patches, plugins and file: packages, and uses the host's
// registries whatever the repository names. Each checkout gets a throwaway node_modules, and runs the repository's own install and
// prepare scripts. The root's build runs too, if CI builds before it tests or a workspace's packages start from uncommitted files.
//
// # Results
//
// A test is named by its file and "describe > inner > it". Tests of one name count as one, and the worst result stands. Under node --test,
// a script of bare assertions is one test. Options that bail out, watch, pick changed files or update snapshots are turned off.
// A runner that a test starts is not read, nor is a test file under fixtures or testdata.
//
// The planted test comes after a file's own. It fails only if node:assert, and expect or Chai, still reject false claims. None is planted
// for Jest without jest-circus, or in Vitest's browser and VM pools.
package node
