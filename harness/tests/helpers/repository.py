"""git, in the current folder."""

import subprocess


def git(*arguments):
    command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.org", "-c", "commit.gpgsign=false"]
    return subprocess.check_output([*command, *arguments], text=True).strip()


def commit():
    git("commit", "-q", "--allow-empty", "-m", "change")
    return git("rev-parse", "HEAD")
