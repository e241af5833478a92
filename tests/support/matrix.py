"""Local git repos for a matrix."""

import subprocess


def git(folder, *arguments):
    who = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    command = ["git", "-C", str(folder), *who, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def commit(project, name, files):
    """Commit these files to the repo in the folder `name`, and give the commit."""
    for path, text in files.items():
        project.write(f"{name}/{path}", text)
    folder = project.folder / name
    git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Change")
    return git(folder, "rev-parse", "HEAD")
