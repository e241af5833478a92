"""What an arm left running in an image, kept alive until its work is graded."""

from typing import Protocol, Self


class Container(Protocol):
    def close(self) -> None:
        """Returns once its processes and files are gone."""


class Stay:
    """One cell's. A job gets it through `Image.stay`, and only one thread uses it.

    The sandbox keeps the container of the arm's last job here, if the job's changes do not tell all
    that it left. Once `grading` is set, jobs run in that container.
    """

    def __init__(self) -> None:
        self.container: Container | None = None
        self.grading = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.end()

    def end(self) -> None:
        container, self.container = self.container, None
        if container:
            container.close()
