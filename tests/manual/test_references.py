"""What the manual names exists, and so does what the code names in the manual."""

import importlib.util
import re
import shlex
import subprocess
import tomllib

import pytest
import typer.main

from earlyrisk.cli.app import app
from tests.manual.pages import PAGES, ROOT, Page

COMMANDS = typer.main.get_command(app).commands
REASONS_NOT_TO_RUN = (
    "Docker",
    "a cluster",
    "an hour",
    "Hugging Face",
    "installs packages",
    "Kafka Connect",
    "nginx",
)
each_page = pytest.mark.parametrize("page", PAGES.values(), ids=PAGES)


def leads_somewhere(link, source):
    path, _, anchor = link.partition("#")
    target = source.parent / path if path else source
    return target.exists() and (not anchor or anchor in Page(target).anchors)


def options_of(*commands):
    parameters = (parameter for command in commands for parameter in command.params)
    return {"--help"}.union(*({*each.opts, *each.secondary_opts} for each in parameters))


def named(pattern, page):
    """In the page's code, whether inline or in a block."""
    code = "\n".join([*page.spans, *(block.text for block in page.blocks)])
    return set(re.findall(pattern, re.sub(r"# .*", "", code), re.MULTILINE))


@each_page
def test_links_lead_somewhere(page):
    local = [link for link in page.links if "://" not in link]
    assert [link for link in local if not leads_somewhere(link, page.path)] == []


def test_links_from_code_and_alert_rules_lead_somewhere():
    search = ["git", "grep", "-IohE", r"docs/[a-z-]+\.md(#[a-z-]+)?", "--", ":!*.md"]
    links = set(subprocess.check_output(search, cwd=ROOT, text=True).split())
    assert "docs/runbooks.md#earlyriskstalled" in links
    assert [link for link in links if not leads_somewhere(link, ROOT / "README.md")] == []


def test_the_readme_lists_every_page():
    listed = {ROOT / link for link in PAGES["README"].links} | {ROOT / "README.md"}
    assert {page.path for page in PAGES.values()} <= listed


@each_page
def test_a_block_that_is_not_run_says_why_and_its_commands_parse(page):
    for block in (block for block in page.blocks if block.needs):
        assert any(reason in block.needs for reason in REASONS_NOT_TO_RUN)
        for line in re.findall(r"(?:^|-- )earlyrisk (.*)", block.text, re.MULTILINE):
            name, *arguments = shlex.split(line, comments=True)
            COMMANDS[name].make_context(name, arguments)


@each_page
def test_commands_and_options_in_the_text_exist(page):
    for span in page.spans:
        words = span.removeprefix("earlyrisk ").split()
        options = {word for word in words if word.startswith("--")}
        if span.startswith("--") or words[0] == "COMMAND":
            assert options <= options_of(*COMMANDS.values()), span
        elif span.startswith("earlyrisk ") or words[0] in COMMANDS:
            assert options <= options_of(COMMANDS[words[0]]), span


@each_page
def test_modules_files_targets_and_extras_exist(page):
    modules = named(r"python -m ([\w.]+)", page)
    assert [name for name in modules if not importlib.util.find_spec(name)] == []
    folders = "bench|k8s|models|monitoring|scripts|starter|state|stream|tests"
    paths = named(rf"(?:^| )((?:{folders})/\S*)", page)
    assert [path for path in paths if not (ROOT / path).exists()] == []
    targets = re.search(r"^\.PHONY: (.*)", (ROOT / "Makefile").read_text(), re.MULTILINE)[1]
    assert named(r"\bmake (\w+)", page) <= set(targets.split())
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert named(r"'\.\[(\w+)\]'", page) <= project["optional-dependencies"].keys()
