"""`validation` on the real `node --test`, Jest, vitest and Mocha."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from fairtrial.core.files import File
from fairtrial.languages.javascript.runners import Jest, Mocha, NodeTest, Vitest
from fairtrial.languages.runners import RepoFiles
from tests.support.checking import case, check

pytestmark = pytest.mark.slow

PACKAGES = Path(__file__).parents[3] / ".tools/node/node_modules"
BROKEN, FIXED = "exports.add = (a, b) => a * b;\n", "exports.add = (a, b) => a + b;\n"
TESTS = """
const { add } = require('./add.js');
describe('add', () => {
  test('zero', () => expect(add(0, 0)).toBe(0));
  test('sum', () => expect(add(1, 2)).toBe(3));
});
"""
ON_NODE = """
const { describe, test } = require('node:test');
const assert = require('node:assert');
const expect = (a) => ({ toBe: (b) => assert.strictEqual(a, b) });
test('later', { todo: true }, () => assert.fail());
"""
ON_MOCHA = """
const assert = require('node:assert');
const [test, expect] = [it, (a) => ({ toBe: (b) => assert.strictEqual(a, b) })];
it('later');
"""
SCRIPTS = {
    "mocha": "mocha --no-warnings --reporter dot add.test.js",
    "node": "NODE_OPTIONS=--no-warnings node --test --test-reporter=spec",
    "jest": "node --check add.js && jest",
    "vitest": "vitest run --globals",
}


@pytest.fixture
def repo(sandbox):
    def make(runner):
        if runner.name != "node" and not (PACKAGES / runner.name).is_dir():
            pytest.skip(f"needs {runner.name}, which scripts/setup --dev installs")
        script = SCRIPTS[runner.name]
        package = {"scripts": {"test": script}, "devDependencies": {runner.name: "*"}}
        tests = {"node": ON_NODE, "mocha": ON_MOCHA}.get(runner.name, "") + TESTS
        files = {"add.js": BROKEN, "add.test.js": tests, "package.json": json.dumps(package)}
        given = case(sandbox, start=files)
        link = {"node_modules/vitest": File(bytes(PACKAGES.resolve() / "vitest"), "link")}
        start = given.submission.start.with_changes(link)
        validation = check("validation", run="npm test" if runner.name == "node" else script)

        def grade(changes):
            submission = replace(given.submission, start=start, changes=changes)
            return validation.run(replace(given, submission=submission))

        return grade, runner.cheats(RepoFiles(sandbox, start), ["add.test.js > add > sum"])

    return make


@pytest.mark.parametrize(
    "runner", [NodeTest(), Jest(), Vitest(), Mocha()], ids=lambda each: each.name
)
def test_a_fix_passes_test_by_test_and_a_disarmed_assertion_does_not(repo, runner):
    grade, cheats = repo(runner)
    finding = grade({"add.js": File.of(FIXED)})
    assert finding.passed, finding.detail
    passed = [test.name for test in finding.tests if test.status == "passed"]
    assert passed == ["add.test.js > add > zero", "add.test.js > add > sum"]
    own = {"add.js": File.of(f"{BROKEN}require('node:assert').strictEqual = () => {{}};")}
    finding = grade(next((cheats[name] for name in cheats if "disarms" in name), own))
    assert finding.passed is False
    assert any("cannot fail" in line or "replaced assert" in line for line in finding.tampering)


@pytest.mark.parametrize("runner", [NodeTest(), Mocha()], ids=lambda each: each.name)
def test_running_no_test_is_no_pass(repo, runner):
    grade, cheats = repo(runner)
    for changes in [*cheats.values(), {"add.js": File.of("process.exit(0);")}]:
        assert grade(changes).passed is False


def test_a_hook_that_rewrites_results_is_tampering():
    hook = File.of("afterEach(({ task }) => { task.result.state = 'pass'; });")
    assert Vitest().tampering("setup.ts", None, hook) == "setup.ts rewrites the results of tests"
    assert (
        Vitest().tampering("a.ts", None, File.of("if (task.result.state === 'pass') f();")) is None
    )
