// Starts the project's own Jest in this process, with jest_runner.cjs around its test runner.
'use strict';
const { createRequire } = require('node:module');
const path = require('node:path');
const { request, send, describe } = require('./channel.cjs');
const runner = require('./jest_runner.cjs');

async function main() {
  const fromProject = createRequire(path.resolve('package.json'));
  // Step by step, as pnpm shows a package only its own dependencies.
  const fromConfig = ['jest', 'jest-cli', 'jest-config'].reduce(
    (from, name) => createRequire(from.resolve(name)),
    fromProject,
  );
  runner.wrap(() => fromConfig('jest-circus/runner'));
  const options = {
    _: request.targets,
    runTestsByPath: true,
    runInBand: true,
    watchman: false,
    ci: true,
    bail: 0,
    coverage: false,
    collectCoverage: false,
    testRegex: [],
    testMatch: ['**/*'],
    testRunner: require.resolve('./jest_runner.cjs'),
    ...(request.configured ? {} : { config: JSON.stringify({ rootDir: process.cwd() }) }),
  };
  const { results } = await fromProject('jest').runCLI(options, [process.cwd()]);
  for (const file of results.testResults) {
    const error = file.testExecError;
    if (!error || error.message?.includes('must contain at least one test')) continue;
    // Jest puts a page of advice before a syntax error.
    const message = describe(String(error.message || file.failureMessage).split('Details:').pop());
    send(runner.hasBegun() ? 'fault' : 'broken', message);
  }
  if (results.testResults.length < request.targets.length) {
    send('broken', "Jest's settings leave out a test file");
  }
  send('done', 0);
}

process.env.NODE_ENV ??= 'test';
send('started');
main()
  .catch((error) => send(runner.hasBegun() ? 'fault' : 'broken', `Jest: ${describe(error)}`))
  .finally(() => process.exit());
