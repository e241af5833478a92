import subprocess
import sys

LOADED = """
import atexit, sys
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
from fairtrial.cli import main
main()
"""


def test_help_lists_the_commands_without_loading_them_or_any_heavy_library():
    done = subprocess.run([sys.executable, "-c", LOADED, "--help"], capture_output=True, text=True)
    assert done.returncode == 0
    assert "lint-wiki" in done.stdout
    heavy = {"fairtrial.api", "fairtrial.cli.running", "pydantic", "rich", "sqlite3", "ruamel.yaml"}
    assert heavy.isdisjoint(done.stderr.split())
