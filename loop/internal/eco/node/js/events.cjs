// What the watchers of all runners share: the host's settings, and the file of events that it reads.
'use strict';

const { openSync, writeSync, realpathSync } = require('node:fs');
const { relative, resolve } = require('node:path');
const { inspect, stripVTControlCharacters } = require('node:util');
const { stringify } = JSON;

/**
 * @typedef {object} Settings
 * @property {string} root the repository
 * @property {string} events the file to append to
 * @property {string} canary the planted test's name, or ''
 * @property {string} coverage the directory for V8's coverage, or ''
 * @property {?string[]} cover the files whose coverage is wanted
 * @property {?string[]} only the test files to run, from the root
 * @property {?{Suite: string, Name: string}[]} alone the only tests to run in those files
 * @property {?{Suite: string, Name: string}[]} skip
 * @property {?{program: string, text: string}[]} linters commands to leave out of the test script
 * @property {?{program: string, text: string}[]} prelude its steps before the tests, after whose failure it goes on
 * @property {?string[]} audits its steps that need the network, which are left out too
 *
 * @typedef {object} Event
 * @property {'start'|'end'|'run'|'result'|'canary'|'unmeasured'|'step'} type
 * @property {string} [suite]
 * @property {string} [name]
 * @property {'passed'|'failed'|'skipped'} [status]
 * @property {string} [message]
 * @property {string} [output]
 * @property {string} [file]
 * @property {number} [line]
 * @property {boolean} [group]
 * @property {boolean} [unloadable]
 * @property {boolean} [flaky] whether the runner had to try the test again
 */

/** @type {Settings} */
const settings = require('./settings.json');
const cwd = process.cwd();
const maxText = 16 << 10;

/** @type {number | undefined} */
let fd;
let unwritten = '';
let taken = false;

const started = Date.now();
const { parse: parseTime } = Date;
const hour = 3_600_000;
const anyTime = /\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:?\d\d)|\w{3},? (?:\w{3} \d\d|\d\d \w{3}) \d{4} [\d:]{8} GMT(?:[+-]\d{4})?|\b\d{13}\b/g;

/** @param {string} name a test's @returns {string} the same on every run, though it was made from a reading of the clock */
function steady(name) {
  return name.replace(anyTime, (time) => (Math.abs((Number(time) || parseTime(time)) - started) < hour ? '(now)' : time));
}

/** @param {Event} event */
function emit(event) {
  unwritten += stringify(typeof event.name === 'string' ? { ...event, name: steady(event.name) } : event) + '\n';
  try {
    writeSync((fd ??= openSync(settings.events, 'a')), unwritten);
    unwritten = '';
  } catch {
    // A test has mocked the file system. The next event takes this one along.
  }
}

/**
 * Marks this process as the runner, so that no runner below it is watched.
 * @param {{colours?: boolean}} [runner] whether it colours even a pipe. Else NO_COLOR would only upset tests of colours.
 */
function claim({ colours = false } = {}) {
  taken = true;
  if (!colours) delete process.env.NO_COLOR;
  process.env.AUTONOM_NODE_NESTED = '1';
}

/**
 * Hands measuring over to measure.cjs, since this runner transforms the source.
 * @param {boolean} possible false if the runner takes V8's coverage itself, which can have only one reader
 * @returns {boolean} whether to load that script
 */
function measureApart(possible) {
  if (!settings.coverage) return false;
  const ours = [settings.coverage, ''].includes(process.env.NODE_V8_COVERAGE ?? '');
  if (ours) process.env.NODE_V8_COVERAGE = '';
  if (!possible || !ours) emit({ type: 'unmeasured' });
  return possible && ours;
}

/** @param {string} file @returns {string} its path from the repository's root */
function fromRoot(file) {
  return relative(settings.root, resolve(cwd, file.startsWith('file://') ? decodeURI(file.slice(7)) : file));
}

/** @param {string} suite @returns {boolean} */
function wanted(suite) {
  return !settings.only || settings.only.includes(suite);
}

/** @param {string} suite @param {string} name @returns {boolean} */
function leftOut(suite, name) {
  return Boolean(settings.skip?.some((id) => id.Suite === suite && id.Name === steady(name)));
}

/**
 * Describes a failure. Of its stack, only the repository's own frames stay.
 * @param {any} error whatever was thrown, or a runner's text for it
 * @param {string} suite
 * @param {number} [line] where the test is declared
 * @returns {Partial<Event>}
 */
function failure(error, suite, line) {
  const places = [];
  const message = [];
  let inStack = false;
  const lines = stripVTControlCharacters(textOf(error)).slice(0, maxText).split('\n').filter((text) => {
    const frame = /^\s+at (?:async )?(?:.*? \()?(.+?):(\d+):\d+\)?(?: \{)?$/.exec(text) ?? /^((?:file:\/\/)?\/.+):(\d+)$/.exec(text);
    inStack ||= /^\s+at /.test(text);
    if (!frame) {
      if (!inStack) message.push(text);
      return !/^\s+at /.test(text);
    }
    const file = fromRoot(frame[1].replace(/\?.*/, ''));
    const own = !/^node:|^eval at /.test(frame[1]) && !/^\.\.\/|(^|\/)node_modules\//.test(file);
    if (own) places.push({ file, line: Number(frame[2]) });
    return own;
  });
  // A syntax error's text starts with the offending line.
  const from = Math.max(0, message.findIndex((text) => /^\s*\w*Error\b/.test(text)));
  return {
    status: 'failed',
    message: message.slice(from).join('\n').replace(/^\s*(Assertion)?Error( \[\w+\])?: /, ''),
    output: lines.join('\n'),
    ...(places.find((place) => place.file === suite) ?? places[0] ?? { file: suite, line }),
  };
}

/** @param {any} error @returns {string} */
function textOf(error) {
  if (typeof error === 'string') return error;
  if (typeof error?.message !== 'string') return inspect(error);
  let text = typeof error.stack === 'string' ? error.stack : '';
  if (!text.includes(error.message)) text = `${error.message}\n${text}`;
  if (error.showDiff && error.code !== 'ERR_ASSERTION') {
    const show = (/** @type {unknown} */ value) => (typeof value === 'string' ? value : inspect(value, { depth: 6 }));
    text += `\nexpected: ${show(error.expected)}\nactual: ${show(error.actual)}`;
  }
  return text;
}

/** @returns {string} the real path of this process's script, or '' */
function findEntry() {
  try {
    return realpathSync(process.argv[1]);
  } catch {
    return '';
  }
}

module.exports = { settings, entry: findEntry(), emit, claim, claimed: () => taken, measureApart, fromRoot, wanted, leftOut, steady, failure };
