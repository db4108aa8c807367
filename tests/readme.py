"""The commands and the code of the README's walk-throughs, from its own text."""

import re
import shlex

from tests.programs import ROOT


def blocks(heading, language):
    text = (ROOT / "README.md").read_text(encoding="utf-8")
    section = re.search(rf"^### {heading}\n(.*?)^##", text, re.M | re.S)[1]
    return re.findall(rf"^```{language}\n(.*?)^```", section, re.M | re.S)


def commands(heading):
    """Each as its words. A test may add options, such as a smaller budget: the last one counts."""
    return [shlex.split(line) for block in blocks(heading, "sh") for line in block.splitlines()]
