// Reads the request, and signs each event with a nonce that is gone from stdin before any answer loads.
'use strict';
const { readFileSync, writeSync } = require('node:fs');
const path = require('node:path');
const { fileURLToPath } = require('node:url');
const { stripVTControlCharacters } = require('node:util');

const { stringify } = JSON;
const { nonce, ...request } = JSON.parse(readFileSync(0, 'utf8'));
const root = process.cwd();
const answerFiles = new Set((request.changed ?? []).map((name) => path.join(root, name)));

function send(...event) {
  // Only primitives are serialised, as an answer can give arrays a toJSON.
  let fields = '';
  for (let i = 0; i < event.length; i++) fields += (i ? ',' : '') + stringify(event[i]);
  let unsent = Buffer.from(`\n${nonce}[${fields}]\n`);
  while (unsent.length) {
    try {
      unsent = unsent.subarray(writeSync(3, unsent));
    } catch (error) {
      if (error.code !== 'EAGAIN') throw error;
    }
  }
}

function describe(error) {
  try {
    const kind = /^(Error|AssertionError)$/.test(error?.name ?? 'Error') ? '' : `${error.name}: `;
    const text = stripVTControlCharacters(`${kind}${error?.message ?? error}`.slice(0, 2000));
    return text.replaceAll(`file://${root}/`, '').replaceAll(`${root}/`, '');
  } catch {
    return 'an error that cannot be shown';
  }
}

/** Whether the nearest caller in the workspace, libraries aside, is a file of the answer. */
function calledByAnswer() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Error.prepareStackTrace = (_, frames) => frames;
  Error.stackTraceLimit = 30;
  const frames = new Error().stack;
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  for (const frame of Array.isArray(frames) ? frames : []) {
    const name = frame.getFileName() ?? '';
    const file = name.startsWith('file:') ? fileURLToPath(name) : name;
    if (file.startsWith(`${root}/`) && !file.includes('/node_modules/')) return answerFiles.has(file);
  }
  return false;
}

module.exports = { request, send, describe, calledByAnswer };
