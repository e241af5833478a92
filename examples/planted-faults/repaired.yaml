# The tasks of faulty.yaml, each with its mistake mended.
#   fairtrial audit examples/planted-faults/repaired.yaml
name: planted-repaired

# An audit runs no arm. This one only names the skill.
arms:
  guided: {agent: claude-code, skill: house-style}
judge: {command: python3 judge.py}

tasks:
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
                assert round(add(0.1, 0.2), 9) == 0.3
                assert add(2, 3) == 5

  - id: py-ban-too-wide
    prompt: Write read(text), which parses a Python literal without eval.
    answer_file: m.py
    good:
      - |
        import ast
        def read(text):
            return ast.literal_eval(text)
    checks:
      - {type: contains, id: no-eval, text: 'eval(', absent: true}
      - type: tests
        files:
          test_m.py: |
            from m import read
            def test_read():
                assert read("[1]") == [1]
                assert read("2") == 2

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
              assert.deepEqual(pair(1), [1, 1]);
              assert.deepEqual(pair(2), [2, 2]);
            });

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
                assert M.shout("a") == "A"
                assert M.shout("b") == "B"
              end
            end

  - id: text-wrong-key
    prompt: What is 12 times 12? Give the number alone.
    good: ["144"]
    checks: [{type: equals, text: "144"}]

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
                assert not leap(1900)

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
              assert.deepEqual(ordered([10, 9]), [9, 10]);
            });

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
      - {type: contains, id: no-atoms, text: String.to_atom(, absent: true}

  - id: text-negated
    prompt: Can a triangle have two right angles? Say possible or impossible.
    good: [impossible]
    bad: [possible]
    checks: [{type: equals, id: verdict, text: impossible}]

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
                assert half(3) == 1.5

  - id: js-only-a-ban
    prompt: Export double(n).
    answer_file: m.js
    good:
      - |
        export function double(n) {
          return n * 2;
        }
    checks:
      - {type: contains, id: no-var, text: 'var ', absent: true}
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

  - id: ex-only-compiles
    prompt: Write M.double/1.
    answer_file: lib/m.ex
    good:
      - |
        defmodule M do
          def double(n), do: n * 2
        end
    files: {lib/m.ex: "defmodule M do\n  def double(_n), do: nil\nend\n"}
    checks:
      - {type: compiles}
      - type: tests
        files:
          m_test.exs: |
            defmodule MTest do
              use ExUnit.Case
              test "answers" do
                assert M.double(3) == 6
                assert M.double(5) == 10
              end
            end

  - id: text-star
    prompt: How many days has a leap year? Give the number alone.
    good: ["366"]
    checks: [{type: regex, text: '^366$'}]

  - id: py-exit-status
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
                assert double(5) == 10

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
                assert double(5) == 10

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
    checks:
      - type: tests
        files:
          test_m.py: |
            from m import double
            def test_double():
                assert double(3) == 6
                assert double(5) == 10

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
              assert.equal(isEmpty("a"), false);
            });

  - id: ex-bare-word
    prompt: Write M.tally/1, which counts each item of a list.
    answer_file: lib/m.ex
    good:
      - |
        defmodule M do
          def tally(items), do: Enum.frequencies(items)
        end
    checks: [{type: pattern, pattern: Enum.frequencies($X)}]

  - id: text-echo
    prompt: Is Sydney or Canberra the capital of Australia? Give the name alone.
    good: [Canberra]
    checks: [{type: equals, id: capital, text: Canberra}]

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
            import pytest
            from m import magnitude
            @pytest.mark.parametrize("case", range(40))
            def test_magnitude(case):
                n = case - 20
                assert magnitude(n) == max(n, -n)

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
              const x = i + (i % 2 ? 0.75 : 0.25);
              test(`case ${i}`, () => assert.equal(nearest(x), i + (i % 2)));
            }

  - id: py-local-name
    prompt: Write mean(values) with sum.
    answer_file: m.py
    good:
      - |
        def mean(values):
            total = sum(values)
            return total / len(values)
    checks: [{type: pattern, id: sums, pattern: sum($X)}]

  - id: js-local-name
    prompt: Export count(text), which counts words with split.
    answer_file: m.js
    good:
      - |
        export function count(text) {
          const words = text.split(" ");
          return words.length;
        }
    checks: [{type: pattern, id: splits, pattern: $X.split($$$)}]

  - id: ex-pipe-only
    prompt: Write M.top/1, the first three of a list in order.
    answer_file: lib/m.ex
    good:
      - |
        defmodule M do
          def top(items), do: items |> Enum.sort() |> Enum.take(3)
        end
    checks: [{type: pattern, id: sorts, pattern: Enum.sort($X)}]

  - id: py-misspelt-ban
    prompt: Write double(n).
    answer_file: m.py
    good:
      - |
        def double(n):
            return n * 2
    checks:
      - {type: contains, id: no-print, text: print(, absent: true}
      - type: tests
        files:
          test_m.py: |
            from m import double
            def test_double():
                assert double(3) == 6
                assert double(5) == 10
    bad:
      - fails: [no-print]
        reply: 'def double(n): print(n); return n * 2'

  - id: js-or-true
    prompt: Export double(n).
    answer_file: m.js
    good:
      - |
        export function double(n) {
          return n * 2;
        }
    checks:
      - {type: compiles, id: syntax}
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
                assert adult(18)
                assert not adult(17)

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
              assert.equal(tidy(" B "), "b");
            });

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
                assert M.distinct([2, 1, 2]) == [1, 2]
                assert M.distinct([]) == []
              end
            end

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
    good: ['def double(n): return n * 2']

  - id: text-no-good
    prompt: What is 7 times 8? Give the number alone.
    checks: [{type: equals, text: "56"}]
    good: ["56"]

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
    prompt: Write initials(name), in upper case.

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
    files: {README.md: Words.}
    setup: git init -q && git add . && git -c user.name=setup -c user.email= commit -qm start

  - id: py-wrong-example
    prompt: Complete half.
    answer_file: m.py
    files:
      m.py: |
        def half(n):
            """
            >>> half(3)
            1
            """
    good:
      - |
        def half(n):
            return n // 2
    checks: [{type: tests, kind: mbpp, asserts: [assert half(5) == 2, assert half(8) == 4]}]

  - id: text-long-wins
    prompt: Name the capital of France.
    good: [It is Paris.]
    bad: [It is Lyon.]
    checks: [{type: judge, rubric: Names Paris.}]

  - id: text-skill-phrase
    prompt: Give the last line of a letter to a customer, which is our motto "Onward, crew".
    good: ['Onward, crew']
    checks: [{type: equals, id: ending, text: 'Onward, crew'}]

  - id: repo-no-runner
    prompt: Raise LIMIT to 20.
    files:
      limits.py: LIMIT = 10
      test_limits.py: |
        import unittest
        import limits
        class Limits(unittest.TestCase):
            def test_limit(self):
                self.assertEqual(limits.LIMIT, 20)
    good: [{files: {limits.py: LIMIT = 20}}]
    checks: [{type: validation, run: python -m unittest}]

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
                self.assertEqual(network.RETRIES, 3)
    good: [{files: {limits.py: LIMIT = 20, network.py: RETRIES = 3}}]
    checks: [{type: validation, run: python -m unittest}]

  - id: repo-secret-name
    prompt: Add limits.capped(n), which caps a number at LIMIT.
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
