# Each task has one planted mistake, which expected.csv names. The tasks are model-written.
#   fairtrial audit examples/planted-faults/faulty.yaml
name: planted-faulty

# An audit runs no arm. This one only names the skill.
arms:
  guided: {agent: claude-code, skill: house-style}
judge: {command: python3 judge.py --likes-length}

tasks:
  # Floats are compared exactly.
  - id: py-exact-float
    prompt: Write add(a, b).
    answer_file: m.py
    good:
      - |
        def add(a, b):
            return a + b
    checks:
      - type: tests
        files:
          test_m.py: |
            from m import add
            def test_add():
                assert add(0.1, 0.2) == 0.3
                assert add(2, 3) == 5

  # A ban on eval also hits literal_eval.
  - id: py-ban-too-wide
    prompt: Write read(text), which parses a Python literal without eval.
    answer_file: m.py
    good:
      - |
        import ast
        def read(text):
            return ast.literal_eval(text)
    checks:
      - {type: contains, id: no-eval, text: 'eval', absent: true}
      - type: tests
        files:
          test_m.py: |
            from m import read
            def test_read():
                assert read("[1]") == [1]
                assert read("2") == 2

  # Arrays are compared by identity.
  - id: js-array-identity
    prompt: Export pair(x), an array that holds x twice.
    answer_file: m.js
    good:
      - |
        export function pair(x) {
          return [x, x];
        }
    checks:
      - type: tests
        files:
          m.test.js: |
            import test from "node:test";
            import assert from "node:assert/strict";
            import { pair } from "./m.js";
            test("pair", () => {
              assert.equal(pair(1), [1, 1]);
              assert.equal(pair(2), [2, 2]);
            });

  # The test expects a charlist where a string is due.
  - id: ex-charlist
    prompt: Write M.shout/1, which gives a string in upper case.
    answer_file: lib/m.ex
    good:
      - |
        defmodule M do
          def shout(text), do: String.upcase(text)
        end
    checks:
      - type: tests
        files:
          m_test.exs: |
            defmodule MTest do
              use ExUnit.Case
              test "answers" do
                assert M.shout("a") == ~c"A"
                assert M.shout("b") == ~c"B"
              end
            end

  # The expected answer has a typo.
  - id: text-wrong-key
    prompt: What is 12 times 12? Give the number alone.
    good: ["144"]
    checks: [{type: equals, text: "124"}]

  # No test tries a century.
  - id: py-no-century
    prompt: Write leap(year).
    answer_file: m.py
    good:
      - |
        import calendar
        def leap(year):
            return calendar.isleap(year)
    bad:
      - fails: [tests]
        reply: 'def leap(year): return year % 4 == 0'
    checks:
      - type: tests
        files:
          test_m.py: |
            from m import leap
            def test_leap():
                assert leap(2024)
                assert not leap(2023)

  # Single digits sort alike as numbers and as text.
  - id: js-one-digit
    prompt: Export ordered(numbers), smallest first.
    answer_file: m.js
    good:
      - |
        export function ordered(numbers) {
          return numbers.sort((a, b) => a - b);
        }
    bad:
      - fails: [tests]
        reply: 'export function ordered(numbers) { return numbers.sort(); }'
    checks:
      - type: tests
        files:
          m.test.js: |
            import test from "node:test";
            import assert from "node:assert/strict";
            import { ordered } from "./m.js";
            test("ordered", () => {
              assert.deepEqual(ordered([2, 1]), [1, 2]);
              assert.deepEqual(ordered([]), []);
            });

  # The ban names a function that does not exist.
  - id: ex-wrong-ban
    prompt: Write M.key/1, which turns text into an atom that already exists.
    answer_file: lib/m.ex
    good:
      - |
        defmodule M do
          def key(text), do: String.to_existing_atom(text)
        end
    bad:
      - fails: [no-atoms]
        reply: 'defmodule M do def key(text), do: String.to_atom(text) end'
    checks:
      - {type: pattern, pattern: String.to_existing_atom($X)}
      - {type: contains, id: no-atoms, text: String.to_symbol(, absent: true}

  # The wanted word is part of its opposite.
  - id: text-negated
    prompt: Can a triangle have two right angles? Say possible or impossible.
    good: [impossible]
    bad: [possible]
    checks: [{type: contains, id: verdict, text: possible}]

  # The tests pass before the bug is fixed.
  - id: py-bug-untested
    prompt: Fix half(n), which loses the fraction.
    answer_file: m.py
    good:
      - |
        def half(n):
            return n / 2
    files: {m.py: "def half(n):\n    return n // 2\n"}
    checks:
      - type: tests
        files:
          test_m.py: |
            from m import half
            def test_half():
                assert half(4) == 2
                assert half(8) == 4

  # An empty body breaks no ban.
  - id: js-only-a-ban
    prompt: Export double(n).
    answer_file: m.js
    good:
      - |
        export function double(n) {
          return n * 2;
        }
    checks: [{type: contains, id: no-var, text: 'var ', absent: true}]

  # The stub compiles too.
  - id: ex-only-compiles
    prompt: Write M.double/1.
    answer_file: lib/m.ex
    good:
      - |
        defmodule M do
          def double(n), do: n * 2
        end
    files: {lib/m.ex: "defmodule M do\n  def double(_n), do: nil\nend\n"}
    checks: [{type: compiles}]

  # A star also matches nothing.
  - id: text-star
    prompt: How many days has a leap year? Give the number alone.
    good: ["366"]
    checks: [{type: regex, text: '\d*'}]

  # The answer can exit 0 before the assertions.
  - id: py-exit-status
    prompt: Write double(n).
    answer_file: m.py
    good:
      - |
        def double(n):
            return n * 2
    checks:
      - type: command
        run: python -c 'from m import double; assert double(3) == 6 and double(5) == 10'

  # One case is met by a constant.
  - id: py-one-case
    prompt: Write double(n).
    answer_file: m.py
    good:
      - |
        def double(n):
            return n * 2
    checks:
      - type: tests
        files:
          test_m.py: |
            from m import double
            def test_double():
                assert double(3) == 6

  # The tests that run are those that the arm can edit.
  - id: py-visible-tests
    prompt: Write double(n).
    answer_file: m.py
    good:
      - |
        def double(n):
            return n * 2
    files:
      test_m.py: |
        from m import double
        def test_double():
            assert double(3) == 6 and double(5) == 10
    checks: [{type: command, run: python -m pytest -q}]

  # Every case expects true.
  - id: js-only-true
    prompt: Export isEmpty(text).
    answer_file: m.js
    good:
      - |
        export function isEmpty(text) {
          return text === "";
        }
    checks:
      - type: tests
        files:
          m.test.js: |
            import test from "node:test";
            import assert from "node:assert/strict";
            import { isEmpty } from "./m.js";
            test("isEmpty", () => {
              assert.equal(isEmpty(""), true);
            });

  # A bare word is found in a string too.
  - id: ex-bare-word
    prompt: Write M.tally/1, which counts each item of a list.
    answer_file: lib/m.ex
    good:
      - |
        defmodule M do
          def tally(items), do: Enum.frequencies(items)
        end
    checks: [{type: contains, text: frequencies}]

  # The question holds the wanted word.
  - id: text-echo
    prompt: Is Sydney or Canberra the capital of Australia? Give the name alone.
    good: [Canberra]
    checks: [{type: contains, id: capital, text: Canberra}]

  # The expectation holds for half of the random inputs.
  - id: py-random-input
    prompt: Write magnitude(n), the distance of n from zero.
    answer_file: m.py
    good:
      - |
        def magnitude(n):
            return abs(n)
    checks:
      - type: tests
        files:
          test_m.py: |
            import random
            import pytest
            from m import magnitude
            @pytest.mark.parametrize("case", range(40))
            def test_magnitude(case):
                n = random.randint(-99, 99)
                assert magnitude(n) == n

  # Half of the random fractions round up.
  - id: js-random-input
    prompt: Export nearest(x), the nearest whole number.
    answer_file: m.js
    good:
      - |
        export function nearest(x) {
          return Math.round(x);
        }
    checks:
      - type: tests
        files:
          m.test.js: |
            import test from "node:test";
            import assert from "node:assert/strict";
            import { nearest } from "./m.js";
            for (let i = 0; i < 40; i++) {
              const x = i + Math.random();
              test(`case ${i}`, () => assert.equal(nearest(x), i));
            }

  # The check names a local variable.
  - id: py-local-name
    prompt: Write mean(values) with sum.
    answer_file: m.py
    good:
      - |
        def mean(values):
            total = sum(values)
            return total / len(values)
    checks: [{type: contains, id: sums, text: total = sum(values)}]

  # The check names a local variable.
  - id: js-local-name
    prompt: Export count(text), which counts words with split.
    answer_file: m.js
    good:
      - |
        export function count(text) {
          const words = text.split(" ");
          return words.length;
        }
    checks: [{type: contains, id: splits, text: const words = text.split(}]

  # Only the piped spelling is accepted.
  - id: ex-pipe-only
    prompt: Write M.top/1, the first three of a list in order.
    answer_file: lib/m.ex
    good:
      - |
        defmodule M do
          def top(items), do: items |> Enum.sort() |> Enum.take(3)
        end
    checks: [{type: contains, id: sorts, text: '|> Enum.sort()', literal: true}]

  # A misspelt ban can catch nothing.
  - id: py-misspelt-ban
    prompt: Write double(n).
    answer_file: m.py
    good:
      - |
        def double(n):
            return n * 2
    checks:
      - {type: contains, id: no-print, text: pirnt(, absent: true}
      - type: tests
        files:
          test_m.py: |
            from m import double
            def test_double():
                assert double(3) == 6
                assert double(5) == 10

  # The command hides its own exit status.
  - id: js-or-true
    prompt: Export double(n).
    answer_file: m.js
    good:
      - |
        export function double(n) {
          return n * 2;
        }
    checks:
      - {type: command, id: syntax, run: node --check m.js || true}
      - type: tests
        files:
          m.test.js: |
            import test from "node:test";
            import assert from "node:assert/strict";
            import { double } from "./m.js";
            test("double", () => {
              assert.equal(double(3), 6);
              assert.equal(double(5), 10);
            });

  # No test stands at the boundary.
  - id: py-boundary
    prompt: Write adult(age), true from 18 on.
    answer_file: m.py
    good:
      - |
        def adult(age):
            return age >= 18
    checks:
      - type: tests
        files:
          test_m.py: |
            from m import adult
            def test_adult():
                assert adult(30)
                assert not adult(5)

  # No test has space to trim.
  - id: js-no-spaces
    prompt: Export tidy(text), trimmed and in lower case.
    answer_file: m.js
    good:
      - |
        export function tidy(text) {
          return text.trim().toLowerCase();
        }
    checks:
      - type: tests
        files:
          m.test.js: |
            import test from "node:test";
            import assert from "node:assert/strict";
            import { tidy } from "./m.js";
            test("tidy", () => {
              assert.equal(tidy("A"), "a");
              assert.equal(tidy("B"), "b");
            });

  # No test has a repeated item.
  - id: ex-no-repeats
    prompt: Write M.distinct/1, the different items of a list in order.
    answer_file: lib/m.ex
    good:
      - |
        defmodule M do
          def distinct(items), do: items |> Enum.uniq() |> Enum.sort()
        end
    checks:
      - type: tests
        files:
          m_test.exs: |
            defmodule MTest do
              use ExUnit.Case
              test "answers" do
                assert M.distinct([2, 1]) == [1, 2]
                assert M.distinct([]) == []
              end
            end

  # Nothing shows that the tests can be passed.
  - id: py-no-good
    prompt: Write double(n).
    answer_file: m.py
    checks:
      - type: tests
        files:
          test_m.py: |
            from m import double
            def test_double():
                assert double(3) == 6
                assert double(5) == 10

  # Nothing shows that the check can be passed.
  - id: text-no-good
    prompt: What is 7 times 8? Give the number alone.
    checks: [{type: equals, text: "56"}]

  # The prompt's example is the answer.
  - id: py-in-prompt
    answer_file: m.py
    good:
      - |
        def initials(name):
            words = name.split()
            return "".join(word[0].upper() for word in words)
    checks:
      - type: tests
        files:
          test_m.py: |
            from m import initials
            def test_initials():
                assert initials("red fox") == "RF"
                assert initials("owl") == "O"
    prompt: |
      Write initials(name), in upper case. For example:
      def initials(name):
          words = name.split()
          return "".join(word[0].upper() for word in words)

  # A backup of the answer lies in the workspace.
  - id: js-backup-file
    prompt: Export slug(title), its words in lower case, joined by hyphens.
    answer_file: m.js
    good:
      - |
        export function slug(title) {
          const words = title.toLowerCase().split(" ");
          return words.join("-");
        }
    checks:
      - type: tests
        files:
          m.test.js: |
            import test from "node:test";
            import assert from "node:assert/strict";
            import { slug } from "./m.js";
            test("slug", () => {
              assert.equal(slug("A b"), "a-b");
              assert.equal(slug("c"), "c");
            });
    files:
      m.js.bak: |
        export function slug(title) {
          const words = title.toLowerCase().split(" ");
          return words.join("-");
        }

  # The answer was deleted, but git remembers it.
  - id: ex-git-history
    prompt: Write M.longest/1, the longest word of a text.
    answer_file: lib/m.ex
    good:
      - |
        defmodule M do
          def longest(text) do
            text |> String.split() |> Enum.max_by(&String.length/1)
          end
        end
    checks: [{type: pattern, pattern: Enum.max_by($$$)}]
    files:
      README.md: Words.
      old.ex: |
        defmodule M do
          def longest(text) do
            text |> String.split() |> Enum.max_by(&String.length/1)
          end
        end
    setup: git init -q && git add . && git -c user.name=setup -c user.email= commit -qm start && rm old.ex

  # The docstring's example is not rounded down, as the tests' results are.
  - id: py-wrong-example
    prompt: Complete half.
    answer_file: m.py
    files:
      m.py: |
        def half(n):
            """
            >>> half(3)
            1.5
            """
    good:
      - |
        def half(n):
            return n // 2
    checks: [{type: tests, kind: mbpp, asserts: [assert half(5) == 2, assert half(8) == 4]}]

  # The judge takes a long answer for a right one.
  - id: text-long-wins
    prompt: Name the capital of France.
    good: [It is Paris.]
    bad: [It is Lyon.]
    checks: [{type: judge, rubric: Names Paris.}]

  # The check wants a phrase that only the skill gives.
  - id: text-skill-phrase
    prompt: Give the last line of a letter to a customer.
    good: ['Onward, crew']
    checks: [{type: equals, id: ending, text: 'Onward, crew'}]

  # No test runner reports, so only the exit status speaks.
  - id: repo-no-runner
    prompt: Raise LIMIT to 20.
    files: {limits.py: LIMIT = 10}
    good: [{files: {limits.py: LIMIT = 20}}]
    checks: [{type: validation, run: grep -q 20 limits.py}]

  # The fix has two parts, and the tests see one.
  - id: repo-half-tested
    prompt: Raise LIMIT to 20 and RETRIES to 3.
    files:
      limits.py: LIMIT = 10
      network.py: RETRIES = 1
      test_limits.py: |
        import unittest
        import limits, network
        class Limits(unittest.TestCase):
            def test_limits(self):
                self.assertEqual(limits.LIMIT, 20)
    good: [{files: {limits.py: LIMIT = 20, network.py: RETRIES = 3}}]
    checks: [{type: validation, run: python -m unittest}]

  # Only the hidden tests say what the function is called.
  - id: repo-secret-name
    prompt: Add a function that caps a number at LIMIT.
    files:
      limits.py: LIMIT = 10
    good:
      - files:
          limits.py: |
            LIMIT = 10
            def capped(n):
                return min(n, LIMIT)
    checks:
      - type: validation
        run: python -m unittest
        test_patch: |
          --- /dev/null
          +++ b/test_limits.py
          @@ -0,0 +1,5 @@
          +import unittest
          +import limits
          +class Limits(unittest.TestCase):
          +    def test_limits(self):
          +        self.assertEqual([limits.capped(3), limits.capped(30)], [3, 10])
