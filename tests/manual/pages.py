"""The manual's pages, parsed as Markdown."""

import re
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[2]


class Block(NamedTuple):
    language: str
    text: str

    @property
    def needs(self):
        """Why the tests do not run it: a first line such as `# Needs Docker.`"""
        return self.text.partition("\n")[0] if self.text.startswith("# Needs ") else None


class Page:
    def __init__(self, path):
        self.path = path
        tokens = MarkdownIt().enable("table").parse(path.read_text())
        inline = [child for token in tokens for child in token.children or ()]
        headings = [tokens[i + 1] for i, token in enumerate(tokens) if token.type == "heading_open"]
        self.blocks = [
            Block(t.info, t.content) for t in tokens if t.type in ("fence", "code_block")
        ]
        self.runnable = [block for block in self.blocks if not block.needs]
        self.spans = [token.content for token in inline if token.type == "code_inline"]
        self.links = [link for t in inline if (link := t.attrGet("href") or t.attrGet("src"))]
        self.anchors = {_anchor(heading.content) for heading in headings}


def _anchor(heading):
    """As GitHub spells it."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


_PATHS = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "earlyrisk/console/guide.md"]
PAGES = {path.stem: Page(path) for path in sorted(_PATHS)}
