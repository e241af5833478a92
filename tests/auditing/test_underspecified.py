import pytest

import fairtrial
from fairtrial.auditing.underspecified import unguessable
from tests.support.hidden_tests import patch_of, task_in

PY = {"lib/core.py": "def size(n):\n    return str(n)\n"}


def python(code, test):
    return PY, {"lib/core.py": code}, {"tests/test_core.py": f"from lib import core\n{test}\n"}


def raising(message, expected):
    code = f"def size(n):\n    raise ValueError({message})\n"
    return python(code, f"with pytest.raises(ValueError, match={expected}):\n    core.size(-1)")


def language(path, code, test_path, test):
    return {path: ""}, {path: code}, {test_path: test}


RUST = "pub fn one() -> u8 { 1 }\n"
RUST_FIX = "pub fn twice(value: u8) -> u8 { let result = value * 2; result }\n"
RUST_TESTS = """#[cfg(test)]
mod tests {
    #[test]
    fn doubles() { let result = 4; assert_eq!(super::twice(2), result); }
}
"""
NEEDED = {
    "function": (python("def clamp(n):\n    return n\n", "assert core.clamp(1)"), ["clamp"]),
    "constant": (python("MOST = 3\n", "assert core.MOST == 3"), ["MOST"]),
    "parameter": (
        python("def size(n, *, gnu: bool = False): ...\n", "gnu = 1\ncore.size(1, gnu=gnu)"),
        ["gnu"],
    ),
    "looked-up option": (
        python("def size(n, **o):\n    return o.get('gnu')\n", "core.size(1, gnu=1)"),
        ["gnu"],
    ),
    "attribute": (
        python("class size:\n    def __init__(self):\n        self.unit = 1\n", "core.size().unit"),
        ["unit"],
    ),
    "mocked": (python("size = _measure()\n", "patch('lib.core._measure')"), ["_measure"]),
    "flag": (
        python("parser.add_argument('--dry-run')\n", "core.size(['--dry-run'])"),
        ["--dry-run"],
    ),
    "module": (
        (PY, {"lib/units.py": "size = 1\n"}, {"test_a.py": "from lib.units import size\n"}),
        ["lib/units.py"],
    ),
    "message": (
        raising("'Sizes start at zero'", "'^Sizes start at zero$'"),
        ["Sizes start at zero"],
    ),
    "part of one": (raising("'Sizes start at zero'", "'at zero'"), ["at zero"]),
    "f-string": (
        raising("f'got {n}, wanted more'", "'got -1, wanted more'"),
        ["got -1, wanted more"],
    ),
    "printf": (raising("'got %d, wanted %s' % (n, m)", "r'got .*, wanted'"), ["got ..., wanted"]),
    "joined": (raising("'bad ' + kind + ' value'", "'bad size value'"), ["bad size value"]),
    "catalogue": (
        ({"ja.po": ""}, {"ja.po": 'msgstr "%d秒"\n'}, {"test_a.py": "assert size(3) == '3秒前'\n"}),
        ["秒"],
    ),
    "snapshot": (
        (PY, {"lib/core.py": "print(f'Wrote {n} rows')\n"}, {"tests/out.txt": "Wrote 3 rows\n"}),
        ["Wrote 3 rows"],
    ),
    "go": (
        language(
            "a.go",
            'package a\nimport "net/netip"\ntype Opts struct { Burst int }\n'
            'func Limit(o Opts) error { got := 1; return fmt.Errorf("burst %d too low", got) }\n',
            "a_test.go",
            'package a\nimport "net/netip"\nfunc TestLimit(t *testing.T) {\n'
            'got := Limit(Opts{Burst: 0})\nif got.Error() != "burst 0 too low" { t.Fail() } }\n',
        ),
        ["Limit", "Opts", "Burst", "burst 0 too low"],
    ),
    "rust in one file": (
        ({"lib.rs": RUST}, {"lib.rs": RUST + RUST_FIX + RUST_TESTS}, {"lib.rs": RUST + RUST_TESTS}),
        ["twice"],
    ),
    "typescript": (
        language(
            "a.ts",
            "export const trim = (s: string, o: { strict?: boolean }) => {\n"
            "  throw new Error(`cannot trim ${s}`) }\n",
            "a.test.ts",
            'import { trim } from "./a"\n'
            'it("x", () => expect(() => trim("b", { strict: true })).toThrow("cannot trim b"))\n',
        ),
        ["trim", "strict", "cannot trim"],
    ),
    "javascript": (
        language(
            "a.js", "exports.pad = (s, o) => o.left\n", "a.test.js", "a.pad('', { left: 1 })\n"
        ),
        ["pad", "left"],
    ),
    "java": (
        language(
            "A.java",
            "class A { int half(int n) { return Math.floorDiv(n, 2); } }\n",
            "ATest.java",
            "class ATest { void halves() { check(a.half(4), Math.floorDiv(4, 2)); } }\n",
        ),
        ["half"],
    ),
    "elixir": (
        language(
            "a.ex",
            "defmodule A do\n  def half(n), do: div(n, 2)\nend\n",
            "a_test.exs",
            "assert A.half(4) == div(4, 2)\n",
        ),
        ["A", "half"],
    ),
    "c++": (
        language(
            "a.cpp",
            "int half(int n) { int got = abs(n); return got; }\n",
            "a_test.cpp",
            "int main() { int got = half(abs(4)); }\n",
        ),
        ["half"],
    ),
    "ruby": (language("a.rb", "def half(n)\n  n / 2\nend\n", "a_spec.rb", "half(4)\n"), ["half"]),
}
FAIR = {
    "library": python(
        "from math import isclose\ndef size(n):\n    isclose(n, 1, rel_tol=os.cpu_count())\n",
        "from math import isclose\nassert isclose(core.size(1), os.cpu_count(), rel_tol=1)",
    ),
    "locals": python(
        "def size(n, width=1):\n    total = n\n    return total\n",
        "def test_total(width):\n    for total in width:\n        core.size(total)",
    ),
    "computed": python("def size(n):\n    return f'{n:,}'\n", "assert core.size(1000) == '1,000'"),
    "docstring": python(
        'def size(n):\n    """size("many apples")"""\n    return n  # many apples\n',
        "assert core.size('many apples')",
    ),
    "input": python("def size(n):\n    log('not a real number')\n", "core.size('real')"),
    "encoding": python("def size(n):\n    return n.encode('latin-1')\n", "b''.decode('latin-1')"),
    "pattern": python(
        "def size(n):\n    return match('^(blob|data):', n)\n", "core.size('blob data')"
    ),
    "title": language("a.js", "log('list is empty')\n", "a.test.js", "it('list is empty', f)\n"),
    "failing words": python("log('list is empty')\n", "assert core.size(1), 'list is empty'"),
    "trait": language(
        "a.rs",
        "impl FromStr for A { fn from_str(s: &str) {} }\n",
        "tests/a.rs",
        'fn t() { A::from_str(""); }\n',
    ),
}


def missing(case, prompt="Mend it", start=None):
    files, fix, tests = case
    return [n.text for n in unguessable(*task_in({**files, **(start or {})}, fix, tests, prompt))]


@pytest.mark.parametrize("name", NEEDED)
def test_what_only_the_fix_gives_is_named_until_the_prompt_tells_it(name):
    case, needed = NEEDED[name]
    assert missing(case) == needed
    assert missing(case, f"Use {' and '.join(needed)}.") == []


@pytest.mark.parametrize("name", FAIR)
def test_what_the_fix_and_the_tests_only_happen_to_share_is_no_need(name):
    assert missing(FAIR[name]) == []


def test_a_message_is_told_with_other_values_but_not_by_prose_that_resembles_it():
    assert missing(NEEDED["f-string"][0], "Raise 'got N, wanted more'") == []
    assert missing(NEEDED["message"][0], "As sizes start at zero, refuse less")


@pytest.mark.parametrize(
    ("path", "text", "tells"),
    [
        ("README.md", "Planned: `clamp`.", True),
        ("lib/cli.py", "core.clamp\n", True),
        ("README.md", "We clamp all sizes.", False),
        ("lib/cli.py", "def f():\n    clamp = 1\n    return clamp\n", False),
        (".venv/other.py", "def clamp(): ...\n", False),
    ],
)
def test_the_repo_tells_a_name_where_it_is_written_as_one(path, text, tells):
    assert missing(NEEDED["function"][0], start={path: text}) == ([] if tells else ["clamp"])


@pytest.mark.slow
def test_the_audit_needs_no_good_answer_to_name_what_is_missing(project):
    test = (
        "import unittest, signs\nclass T(unittest.TestCase):\n    def test_it(self):\n"
        "        self.assertRaisesRegex(ValueError, 'has no sign', signs.sign_of, None)\n"
    )
    check = {"type": "validation", "run": "python -m unittest"}
    check["test_patch"] = patch_of({}, {"test_signs.py": test})
    task = {"id": "t", "prompt": "Add signs", "files": {"signs.py": "\n"}, "checks": [check]}
    project.suite(tasks=[task])
    found = fairtrial.audit(fairtrial.load(project.folder)).findings
    (detail,) = [each.detail for each in found if each.code == "underspecified"]
    assert detail.endswith('the name sign_of, the text "has no sign"')
