"""`compiles` for JavaScript."""

import pytest

from tests.support.checking import case, check


@pytest.mark.parametrize(
    ("files", "error"),
    [
        ({"a.js": "\ufeffimport fs from 'fs'; export const a = await 1;"}, None),
        (
            {"a.js": "#!/usr/bin/env node\nrequire('./b'); process.exit(1); return;", "b.js": ""},
            None,
        ),
        ({"a.js": "try { require('./optional'); } catch {}"}, None),
        (
            {"a.jsx": "import B from './b'; export default () => <><B x={1} /></>;", "b.jsx": ""},
            None,
        ),
        ({"a.js": "let a;\nlet a;"}, "a.js, line 2: Identifier 'a'"),
        ({"a.js": "export const a = 1;\nexport { b };"}, "a.js, line 2"),
        ({"a.cjs": "export const a = 1;"}, "a.cjs, line 1"),
        ({"a.js": "\nimport './b.js';"}, "a.js, line 2: cannot find ./b.js"),
        ({"a.js": "import './b';", "b.js": ""}, "cannot find ./b"),
        ({"a.js": "import './b.js';", "b.js": "const b;"}, "b.js, line 1"),
        ({"a.jsx": "const a = <p>\n</b>;"}, "line 2: </b> does not close <p>"),
        ({"a.jsx": "const a = <p>\n</p>;\nconst a = 1;"}, "a.jsx, line 3"),
        ({"a.js": "<p>Hello</p>"}, "a.js, line 1"),
        ({"a.js": None}, "a.js does not exist"),
    ],
)
def test_node_decides_what_compiles(sandbox, files, error):
    finding = check("compiles").run(case(sandbox, "", files, answer_file=next(iter(files))))
    assert finding.passed is (error is None), finding.detail
    assert (error or "compiled") in finding.detail
