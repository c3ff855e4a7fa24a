"""The manual's examples run, its links lead somewhere, and its API page is current."""

import re
import runpy
import shlex
from dataclasses import fields
from pathlib import Path

import pytest
from typer.testing import CliRunner

from tasksense.cli.app import app
from tasksense.runtime.schema import PARTS

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)
LINK = re.compile(r"\]\((?!\w+:)([^)#\s]*)(?:#([^)\s]*))?\)")


def text_of(page):
    return page.read_text(encoding="utf-8")


def examples(page):
    """Python blocks and, in tutorials, console blocks, with the number of lines above each."""
    text = text_of(page)
    languages = ("python", "console") if page.stem.startswith("tutorial") else ("python",)
    return [
        (block[1], block[2], text.count("\n", 0, block.start(2)))
        for block in FENCE.finditer(text)
        if block[1] in languages
    ]


def run_commands(block):
    commands = re.findall(r"^\$ tasksense (.*)", block.replace("\\\n", ""), re.M)
    assert commands, f"No `$ tasksense` command in:\n{block}"
    for command in commands:
        result = CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)
        assert result.exit_code == 0, f"tasksense {command}\n{result.output}"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", text_of(page)), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for language, block, lines_above in examples(page):
        if language == "python":
            exec(compile("\n" * lines_above + block, str(page), "exec"), names)
        else:
            run_commands(block)


def test_relative_links_resolve():
    broken = []
    for page in PAGES:
        for name, anchor in LINK.findall(FENCE.sub("", text_of(page))):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, name, anchor))
    assert not broken


def test_api_page_is_current():
    built = runpy.run_path(str(ROOT / "docs" / "build_api.py"))["page"]()
    assert text_of(ROOT / "docs" / "api.md") == built, "Run: python docs/build_api.py"


def test_the_stored_names_are_those_that_the_format_states():
    parts = text_of(ROOT / "docs" / "model-file.md").partition("## Parts")[2].partition("\n## ")[0]
    rows = (re.findall(r"`(\w+)`", row) for row in re.findall(r"^\| `.*", parts, re.M))
    assert {part: list(names) for part, (_, names) in PARTS.items()} == {
        part: names for part, *names in rows
    }
    for kind, names in PARTS.values():
        assert sorted(names.values()) == sorted(field.name for field in fields(kind))
