// Loaded into every Node process. Listens to Mocha's first run, whichever reporter it was given.
'use strict';
const Module = require('node:module');

const MOCHA = /[\\/]mocha[\\/]lib[\\/]mocha\.c?js$/;
const RUNNER = /[\\/]mocha[\\/]lib[\\/](nodejs[\\/]parallel-buffered-)?runner\.c?js$/;
let hasBegun = false;
let listen;

function begin() {
  if (hasBegun) return;
  hasBegun = true;
  const { begin: isOutermost, named, send, sendTest } = require('./report.cjs');
  if (!isOutermost()) return;
  const assert = require('node:assert');
  const originals = [assert, assert.strict].map((owner) => [owner, { ...owner }]);
  const ended = (status) => (test, error) =>
    sendTest([test.file ? named(test.file) : 'mocha', ...test.titlePath()], status, error);

  function finished() {
    for (const [owner, functions] of originals) {
      for (const name in functions) {
        if (owner[name] !== functions[name]) send('tampering', `replaced assert.${name}`);
      }
    }
    send('closed', 'mocha');
  }

  // One file that cannot be loaded ends the whole run, which then stays open and counts as failed.
  send('opened', 'mocha');
  listen = (runner) => {
    listen = undefined;
    runner.on('pass', ended('passed')).on('fail', ended('failed'));
    runner.on('pending', ended('skipped')).once('end', finished);
  };
}

function before(owner, name, action) {
  const method = owner[name];
  if (!method) return;
  owner[name] = function (...given) {
    action(this);
    return method.apply(this, given);
  };
}

const { load } = Module.prototype;
Module.prototype.load = function (file) {
  const loaded = load.call(this, file);
  if (MOCHA.test(file)) {
    for (const name of ['loadFiles', 'loadFilesAsync', 'run']) {
      before(this.exports.prototype, name, begin);
    }
  } else if (RUNNER.test(file)) {
    before((this.exports.Runner ?? this.exports).prototype, 'run', (runner) => listen?.(runner));
  }
  return loaded;
};
