// Keeps an answer from changing what the tests compare with.
'use strict';
const assert = require('node:assert');
const { send, calledByAnswer } = require('./channel.cjs');

const WATCHED = {
  Object: ['is', 'keys', 'entries', 'values'],
  Array: ['isArray', 'from'],
  JSON: ['stringify', 'parse'],
  Math: ['abs', 'round'],
  Number: ['isNaN', 'isFinite', 'isInteger'],
};

/** The tests may still replace these functions; the answer may not. */
function lock(owner, label) {
  for (const name of Object.keys(owner)) {
    let value = Object.getOwnPropertyDescriptor(owner, name).value;
    if (typeof value !== 'function') continue;
    Object.defineProperty(owner, name, {
      configurable: false,
      get: () => value,
      set(replacement) {
        if (calledByAnswer()) send('tampering', `replaced ${label}.${name}`);
        else value = replacement;
      },
    });
  }
}

function lockAssert() {
  lock(assert.strict, 'assert');
  lock(assert, 'assert');
}

/** Gives a function that puts back the builtins of this global object. */
function watchBuiltins(global) {
  const originals = Object.entries(WATCHED).flatMap(([owner, names]) =>
    names.map((name) => [global[owner], name, global[owner][name], `${owner}.${name}`]),
  );
  return () => {
    for (const [owner, name, original, label] of originals) {
      // core-js, which Babel brings in, mends builtins and marks its own as native.
      if (owner[name] === original || (global['__core-js_shared__'] && isNative(global, owner[name]))) continue;
      owner[name] = original;
      send('tampering', `replaced ${label}`);
    }
  };
}

function isNative(global, value) {
  return typeof value === 'function' && global.Function.prototype.toString.call(value).includes('[native code]');
}

module.exports = { lock, lockAssert, watchBuiltins };
