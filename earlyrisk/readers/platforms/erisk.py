"""eRisk: an XML file per subject, or per subject and chunk. Truth files are read as labels."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from earlyrisk.errors import RejectedError
from earlyrisk.events import Event
from earlyrisk.readers.builder import build
from earlyrisk.readers.limits import MAX_DOCUMENT, check_document
from earlyrisk.readers.sources import Source


def subject_events(source: Source) -> Iterator[Event]:
    subject = _parse(source)
    if subject.tag != "INDIVIDUAL":
        raise RejectedError("the only XML that is read is eRisk's, which begins with <INDIVIDUAL>")
    source.report.take(source.name, "read as eRisk")
    user = _text(subject, "ID")
    if user == source.path.stem and source.path.resolve().parent.name.lower().startswith("chunk"):
        user = re.sub(r"(?<=\d)_\d\d?$", "", user)  # the file is named <subject>_<chunk>
    for number, writing in enumerate(subject.iter("WRITING"), 1):
        fields = {
            "user_id": user,
            "created_at": _text(writing, "DATE"),
            "title": _text(writing, "TITLE"),
            "text": _text(writing, "TEXT"),
            "platform": "reddit",
        }
        try:
            if event := build(fields, source, f"writing {number}"):
                yield event
        except RejectedError as error:
            source.reject(f"writing {number}", error)


def _parse(source: Source) -> Element:
    data = source.stream.read(MAX_DOCUMENT + 1)
    check_document(len(data))
    try:
        # An XML file names its own encoding, unless its mark or the user says otherwise.
        content = data if source.encoding == "utf-8" else data.decode(source.encoding)
        return ElementTree.fromstring(content.lstrip())
    except DefusedXmlException:
        raise RejectedError("the XML declares entities, which are not expanded") from None
    except ParseError as error:
        raise RejectedError(f"not valid XML in UTF-8 ({error})") from None
    except (LookupError, ValueError):
        raise RejectedError("the XML's encoding cannot be read; name it with --encoding") from None


def _text(parent: Element, tag: str) -> str:
    element = parent.find(tag)
    return "" if element is None else "".join(element.itertext()).strip()
