"""The manual's links lead somewhere, and its commands on `examples/` work as they are shown."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest
from support import EXAMPLES, ROOT, run_cli
from typer.main import get_command

from faketrace.cli import app

PAGES = [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")]


def blocks(language):
    fenced = rf"^```{language}\n(.*?)^```"
    return [b for p in PAGES for b in re.findall(fenced, p.read_text("utf-8"), re.M | re.S)]


COMMANDS = sorted(
    {
        command
        for block in blocks("sh")
        for command in re.findall(r"(?:^|&& |\| )faketrace (.*)", block.replace("\\\n", ""), re.M)
    }
)


@pytest.fixture
def clone(tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    return tmp_path


@pytest.mark.parametrize("command", [command for command in COMMANDS if "examples/" in command])
def test_commands(clone, command):
    done = run_cli(*shlex.split(command, comments=True), cwd=clone)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("block", [block for block in blocks("python") if "examples" in block])
def test_python(clone, block):
    subprocess.run([sys.executable, "-c", block], cwd=clone, check=True)


@pytest.mark.parametrize("line", COMMANDS)
def test_every_command_shown_has_the_options_shown(line):
    command, words = get_command(app), shlex.split(line, comments=True)
    while hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    known = {name for option in command.params for name in option.opts + option.secondary_opts}
    assert {word.partition("=")[0] for word in words if word.startswith("--")} <= known


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
