"""The manual's code runs, its links lead somewhere, and its reference is complete."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT

import pyspot as ps
from pyspot.cli.parser import build_parser

PAGES = {path: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}


@pytest.mark.parametrize(
    "page", [page for page, text in PAGES.items() if re.search("```(python|sh)\n", text)], ids=lambda page: page.name
)
def test_the_code_blocks_run(page):
    Path("examples").symlink_to(ROOT / "examples")
    Path("run").write_text('#!/bin/sh\nexec "$@"\n')
    Path("run").chmod(0o755)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    blocks = re.findall(r"^```(\w+) ?(\S*)\n(.*?)^```", PAGES[page], re.MULTILINE | re.DOTALL)
    for _, name, content in blocks:
        if name:
            Path(name).write_text(content)
    output = ""
    for language, program in (("sh", ["sh", "-ec"]), ("python", [sys.executable, "-c"])):
        code = "\n".join(content for own, _, content in blocks if own == language)
        finished = subprocess.run([*program, code], capture_output=True, text=True, env=environment)
        assert finished.returncode == 0, finished.stderr
        output += finished.stdout
    for language, _, content in blocks:
        assert language != "text" or " ".join(content.split()) in " ".join(output.split())


def test_links_lead_somewhere():
    links = [(page, *link) for page, text in PAGES.items() for link in re.findall(r"\]\(([^)#]+)#?([^)]*)\)", text)]
    assert len(links) > 20
    for page, target, anchor in links:
        assert (path := (page.parent / target).resolve()).exists(), (page, target)
        assert not anchor or f"# {anchor.replace('-', ' ')}\n" in PAGES[path].lower(), (page, anchor)


def test_the_reference_names_every_flag_and_public_name():
    commands = build_parser()._subparsers._group_actions[0].choices.values()
    flags = {flag for command in commands for flag in command._option_string_actions} - {"-h", "--help"}
    names = {*ps.__all__, *ps.stats.__all__, *ps.plots.__all__, *ps.paper.__all__} - {"problems"}
    assert {word for word in flags | names if f"`{word}`" not in PAGES[ROOT / "docs" / "reference.md"]} == set()
