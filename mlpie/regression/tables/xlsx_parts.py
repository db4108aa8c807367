"""Find the parts of an xlsx workbook by its links, and pack them where calamine looks for them."""

import io
import posixpath
import zipfile
from dataclasses import dataclass
from urllib.parse import unquote
from xml.etree import ElementTree

from mlpie.errors import InputError

_LINKS = "http://schemas.openxmlformats.org/package/2006/relationships"
_KINDS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/"
_USUAL_BOOK = "xl/workbook.xml"


@dataclass(frozen=True)
class Sheet:
    name: str
    link: str  # Its id in the book.
    kind: str  # Such as "worksheet" or "chartsheet".
    xml: bytes


@dataclass(frozen=True)
class XlsxParts:
    """Each part's XML. That of the shared texts and of the styles is empty if there are none."""

    book: bytes
    sheets: list[Sheet]
    texts: bytes
    styles: bytes

    @staticmethod
    def of(archive: zipfile.ZipFile) -> "XlsxParts":
        members = {_plain(member.filename): member for member in archive.infolist()}

        def take(name: str) -> bytes:
            """Once only, so that many links to one part cannot multiply it."""
            return _unpack(archive, members.pop(name)) if name in members else b""

        def links(source: str) -> dict[str, tuple[str, str]]:
            folder, file = posixpath.split(source)
            xml = take(posixpath.join(folder, "_rels", f"{file}.rels"))
            return {
                link.attrib["Id"]: (
                    posixpath.basename(link.attrib["Type"]),
                    _plain(posixpath.join(folder, unquote(link.attrib["Target"]))),
                )
                for link in (ElementTree.fromstring(xml) if xml else ())
            }

        name = dict(links("").values()).get("officeDocument", _USUAL_BOOK)
        book, linked = take(name), links(name)
        if b"sheets>" not in book:
            raise InputError("The file is an archive but no xlsx or ods workbook. Unpack it first.")
        sheets = [
            Sheet(sheet.attrib["name"], link, linked[link][0], take(linked[link][1]))
            for sheet in ElementTree.fromstring(book).iterfind("{*}sheets/*")
            for key, link in sheet.items()
            if key.endswith("}id") and link in linked
        ]
        texts, styles = (
            take(dict(linked.values()).get(kind, f"xl/{kind.lower()}.xml"))
            for kind in ("sharedStrings", "styles")
        )
        return XlsxParts(book, sheets, texts, styles)

    def packed(self) -> io.BytesIO:
        """A workbook of these parts alone, each in its usual place."""
        others = {"sharedStrings": self.texts, "styles": self.styles}
        parts = [(s.link, s.kind, f"{s.kind}s/{i}.xml", s.xml) for i, s in enumerate(self.sheets)]
        parts += [(kind, kind, f"{kind}.xml", xml) for kind, xml in others.items() if xml]
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr("_rels/.rels", _links([("book", "officeDocument", _USUAL_BOOK)]))
            archive.writestr(_USUAL_BOOK, self.book)
            archive.writestr("xl/_rels/workbook.xml.rels", _links([part[:3] for part in parts]))
            for *_, name, xml in parts:
                archive.writestr(f"xl/{name}", xml)
        file.seek(0)
        return file


def _plain(name: str) -> str:
    return posixpath.normpath("/" + name.replace("\\", "/")).lstrip("/").lower()


def _links(links: list[tuple[str, str, str]]) -> bytes:
    root = ElementTree.Element("Relationships", xmlns=_LINKS)
    for link, kind, target in links:
        ElementTree.SubElement(root, "Relationship", Id=link, Type=_KINDS + kind, Target=target)
    return ElementTree.tostring(root)


def _unpack(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> bytes:
    """A part that is larger than it claims fails its checksum, without being unpacked in full."""
    if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile
    with archive.open(part) as file:
        return file.read(part.file_size + 1)
