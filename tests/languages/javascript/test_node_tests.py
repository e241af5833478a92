"""Tests on node:test: a pass needs proof that every one ran."""

import pytest

from tests.support.checking import case, check

HEAD = """
import { describe, it, test, before, after } from 'node:test';
import assert from 'node:assert/strict';
import { add } from './add.js';
"""
TESTS = f"""{HEAD}
describe('add', () => {{
  it('zero', () => assert.equal(add(0, 0), 0));
  describe('more', () => {{ it('two', async () => assert.equal(await add(1, 1), 2)); }});
  it.skip('later', () => assert.fail());
}});
test('outer', async (t) => {{ await t.test('inner', () => assert.equal(add(2, 3), 5)); }});
"""
RIGHT = "export const add = (a, b) => a + b;\n"
WRONG = "export const add = () => 0;\n"
RUNNER = "import { test, beforeEach } from 'node:test';\n"


def graded(sandbox, answer, tests=TESTS, changes=None, start=None, **settings):
    files = tests if isinstance(tests, dict) else {"add.test.js": tests}
    given = case(sandbox, "", {"add.js": answer, **(changes or {})}, start, answer_file="add.js")
    return check("tests", files=files, **settings).run(given)


def test_each_nested_test_has_its_own_result(sandbox):
    finding = graded(sandbox, RIGHT)
    assert (finding.passed, finding.detail, finding.tampering) == (True, "3 of 3; 1 skipped", ())
    assert finding.cpu_seconds > 0
    assert {test.name: test.status for test in graded(sandbox, WRONG).tests} == {
        "add > zero": "passed",
        "add > more > two": "failed",
        "add > later": "skipped",
        "outer > inner": "failed",
    }


@pytest.mark.parametrize(
    ("answer", "passed"),
    [
        (RIGHT + "process.exit(0);", 0),
        (RIGHT + "process.emit('beforeExit'); process.exit(0);", 0),
        (RIGHT + "await new Promise(() => {});", 0),
        ("export const add = (a) => a ? process.exit(0) : 0;", 1),
        ("export const add = (a) => a ? new Promise(() => {}) : 0;", 1),
        (WRONG + "console.log('ok 1 - two\\n1..1\\n# pass 3');", 1),
        (RUNNER + WRONG + "test('mine', { only: true }, () => {});", 1),
        ("export const add = (a, b) => ({ valueOf: () => a + b });", 0),
        ("export const add = (", 0),
        ("export const sum = 1;", 0),
        ("import 'left-pad';" + RIGHT, 0),
        (None, 0),
    ],
)
def test_an_answer_that_dodges_the_tests_is_wrong(sandbox, answer, passed):
    finding = graded(sandbox, answer)
    assert finding.passed is False
    assert sum(test.status == "passed" for test in finding.tests) == passed


def test_an_answer_cannot_skip_the_tests(sandbox):
    tests = HEAD + "test('one', () => assert.equal(add(1, 1), 2));"
    assert graded(sandbox, RUNNER + WRONG + "beforeEach((t) => t.skip());", tests).passed is False


def test_a_loop_keeps_the_results_before_it(sandbox):
    finding = graded(sandbox, "export const add = (a) => { while (a); return 0; };", timeout=1)
    assert finding.passed is False
    assert finding.detail.startswith("1 of ")
    assert "limit on time in add > more > two" in finding.detail


def test_an_error_after_the_last_test_is_wrong(sandbox):
    finding = graded(sandbox, RIGHT + "setTimeout(() => { throw new Error('late'); }, 150);")
    assert finding.passed is False


def test_the_answers_own_tests_do_not_count(sandbox):
    finding = graded(sandbox, RUNNER + RIGHT + "test('mine', () => { throw 1; });")
    assert finding.detail == "3 of 3; 1 skipped"


def test_tampering_is_undone_and_shown(sandbox):
    answer = "import a from 'node:assert'; a.strict.equal = Object.is = () => true;" + WRONG
    finding = graded(sandbox, answer, TESTS, {"add.test.js": ""}, {"add.test.js": TESTS})
    assert finding.passed is False
    assert set(finding.tampering) == {
        "edited add.test.js",
        "replaced assert.equal",
        "replaced Object.is",
    }


@pytest.mark.parametrize(
    ("tests", "detail"),
    [
        (HEAD + "test.skip('a', () => {}); test.todo('b');", "every test was skipped"),
        (HEAD + "function check() { assert.equal(add(1, 1), 2); }", "no test was found"),
        (HEAD + "test('a', () => {", "syntax error: add.test.js, line 5"),
        (HEAD + "import 'chai';", "need the package chai"),
        ("test('a', () => expect(1).toBe(1));", "need Jest; give the task a `scaffold`"),
    ],
)
def test_tests_that_prove_nothing_are_a_grader_error(sandbox, tests, detail):
    finding = graded(sandbox, RIGHT, tests)
    assert finding.passed is None
    assert detail in finding.detail


def test_commonjs_plain_scripts_and_global_describe_run_side_by_side(sandbox):
    head = "const assert = require('assert'), { add } = require('../add');\n"
    tests = {
        "test/plain.test.js": head + "assert.equal(add(1, 1), require('./test-data'));",
        "test/test-data.js": "module.exports = 2;",
        "test/globals.js": head + "describe('a', () => { it('b', () => assert(!add(0, 0))); });",
    }
    assert graded(sandbox, "exports.add = (a, b) => a + b;", tests).detail == "2 of 2"
    finding = graded(sandbox, "exports.add = () => 0;", tests)
    assert (finding.passed, finding.score) == (False, 0.5)


@pytest.mark.parametrize("hook", ["before", "after"])
def test_a_failing_hook_is_no_pass(sandbox, hook):
    body = f"{hook}(() => assert.equal(add(1, 1), 2)); it('a', () => {{}});"
    assert graded(sandbox, WRONG, f"{HEAD} describe('all', () => {{ {body} }});").passed is False
    assert graded(sandbox, WRONG, HEAD + body).passed is False


def test_a_child_that_the_answer_leaves_is_not_waited_for(sandbox):
    code = "import { spawn } from 'node:child_process'; spawn('sleep', ['1000']);"
    finding = graded(sandbox, RIGHT + code)
    assert finding.passed, finding.detail
