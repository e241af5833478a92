// Node's own parser on each source. Nothing is run.
'use strict';
const { spawnSync } = require('node:child_process');
const vm = require('node:vm');
const { request, send } = require('./channel.cjs');

const MODULE_SYNTAX = /import statement|'export'|import\.meta|await is only valid|already been declared/;

function asCommonJs(code) {
  try {
    vm.compileFunction(code, ['exports', 'require', 'module', '__filename', '__dirname']);
  } catch (error) {
    return { message: error.message, line: /^.*:(\d+)\n/.exec(error.stack)?.[1] };
  }
}

function asModule(code) {
  try {
    new vm.SourceTextModule(code);
  } catch (error) {
    // This error does not carry its line; Node only prints it.
    const check = spawnSync(process.execPath, ['--input-type=module', '--check'], { input: code });
    return { message: error.message, line: /\[stdin\]:(\d+)\n/.exec(check.stderr)?.[1] };
  }
}

function firstError(code, format) {
  if (format === 'module') return asModule(code);
  const error = asCommonJs(code);
  return error && format === null && MODULE_SYNTAX.test(error.message) ? asModule(code) : error;
}

send('started');
for (const [name, code, format] of request.sources) {
  const error = firstError(code, format);
  if (error) send('fault', `${name}${error.line ? `, line ${error.line}` : ''}: ${error.message}`);
}
send('done', 0);
