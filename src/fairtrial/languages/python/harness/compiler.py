"""Compiles files without running them."""

from .channel import Report, describe


def main(report: Report, paths: list[str]) -> None:
    report("started", True)
    for path in paths:
        try:
            with open(path, "rb") as file:
                compile(file.read(), path, "exec", dont_inherit=True)
        except FileNotFoundError:
            report("fault", f"{path} does not exist")
        except SyntaxError as error:
            report("fault", f"{path}:{error.lineno or 1}: {error.msg}")
        except (OSError, ValueError, RecursionError, MemoryError) as error:
            report("fault", f"{path}: {describe(error)}")
