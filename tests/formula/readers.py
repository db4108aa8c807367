"""Read typeset formulas as a person does, into Python, knowing nothing of the printers."""

import re
from xml.etree import ElementTree

SIGNS = {"−": "-", "⋅": "*", "×": "*"}
DRAWN = {"brackets": "({})", "bars": "(abs({}))", "root": "sqrt({})", "sup": "**({})"}
DRAWN |= {"fraction": "({})", "over": "({})", "rule": "/", "under": "({})"}


def read_mathml(text):
    return _read(ElementTree.fromstring(text))


def read_page(text):
    return _read(ElementTree.fromstring(text.replace("<wbr>", "")))


def _read(element):
    parts = [_read(child) for child in element]
    if element.tag in ("span", "sup"):
        own = SIGNS.get(element.text, element.text or "")
        return DRAWN.get(element.get("class", element.tag), "{}").format(own + "".join(parts))
    match element.tag, element.text:
        case "mo", "|":
            return "(abs(" if element.get("form") == "prefix" else "))"
        case "mo", sign:
            return SIGNS.get(sign, sign)
        case "mn" | "mi", word:
            return (word or "").replace("−", "-")
        case "mfrac", _:
            return "(({})/({}))".format(*parts)
        case "msup", _:
            return "{}**({})".format(*parts)  # The base gets no brackets that a reader cannot see.
        case "msqrt", _:
            return f"sqrt({parts[0]})"
    return "".join(parts)


def read_latex(text):
    text = re.sub(r"x_\{(\d+)\}", r"x\1", text)
    for command, code in {
        r"\left|": "(abs(",
        r"\right|": "))",
        r"\left(": "(",
        r"\right)": ")",
        r"\cdot": "*",
        r"\times": "*",
    }.items():
        text = text.replace(command, code)
    group = r"\{([^{}]*)\}"
    while "{" in text:
        before = text
        text = re.sub(rf"\\frac{group}{group}", r"((\1)/(\2))", text)
        text = re.sub(rf"\\sqrt{group}", r"sqrt(\1)", text)
        text = re.sub(rf"{group}\^{group}", r"\1**(\2)", text)
        assert text != before, text
    return text.replace("\\", "")
