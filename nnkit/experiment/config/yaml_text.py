"""YAML without surprises: plain data only, and the line of every value.

Only numbers, `true`, `false` and `null` are special, so `1e-3` is a number while `03772`, `NO`
and `12:00` are text.
"""

import copy
import re
from collections.abc import Iterator
from typing import Any

import yaml

from nnkit.experiment.config.problems import KeyPath, Problems

MAX_BYTES = 256_000
MAX_DEPTH = 32
MAX_VALUES = 100_000  # with each alias counted at its full size

WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,30})")
FLOAT = re.compile(r"[-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
# No-break spaces where YAML needs plain ones, as in text copied from a web page.
PASTED_SPACES = re.compile(r"(?:^|(?<=[:,-]))[ \xa0]+", re.MULTILINE)
TEXT_TAG = "tag:yaml.org,2002:str"
LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def parse(text: str, problems: Problems) -> Any:
    """The document's data. Lines and repeated keys go to `problems`; bad syntax raises."""
    text = PASTED_SPACES.sub(lambda spaces: " " * len(spaces[0]), text)
    try:
        return _YamlBuilder(yaml.parse(text, LOADER), problems).document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        written = "".join(text.split("\n")[line - 1 : line])
        message = f"{error.problem}, in {written[:80]!r}"
        if error.context and error.context_mark and error.context_mark.line + 1 != line:
            message += f" ({error.context} from line {error.context_mark.line + 1})"
        if "\t" in written:
            message += ". YAML is indented with spaces, not tabs"
        raise problems.fatal(line, message) from None
    except (yaml.YAMLError, UnicodeError) as error:
        raise problems.fatal(None, f"this is not YAML: {str(error).splitlines()[0]}") from None


def parse_value(text: str, source: str) -> Any:
    """One value, as given on the command line. `source` names it in an error."""
    problems = Problems(source)
    value = parse(text, problems)
    problems.raise_any()
    return value


def _line(event: Any) -> int:
    return event.start_mark.line + 1


def _scalar(event: yaml.ScalarEvent) -> Any:
    text = event.value
    if event.style or event.tag:
        return text
    if text.lower() in WORDS:
        return WORDS[text.lower()]
    if INTEGER.fullmatch(text):
        return int(text)
    return float(text) if FLOAT.fullmatch(text) else text


class _YamlBuilder:
    """Builds data straight from the parser's events, so that limits act before the cost."""

    def __init__(self, events: Iterator[Any], problems: Problems) -> None:
        self.events, self.problems = events, problems
        self.anchors: dict[str, tuple[Any, int, int]] = {}  # value, size, height
        self.count = self.deepest = 0

    def document(self) -> Any:
        documents = []
        for event in self.events:
            if isinstance(event, yaml.DocumentStartEvent):
                value = self.value(next(self.events), ())
                if value is not None:
                    documents.append(value)
                if len(documents) > 1:
                    raise self.refusal(event, "a config is one document: remove this '---'")
        return documents[0] if documents else None

    def value(self, event: Any, place: KeyPath) -> Any:
        self.problems.lines.setdefault(place, _line(event))
        if isinstance(event, yaml.AliasEvent):
            return self.alias(event, place)
        if event.tag not in (None, TEXT_TAG):
            raise self.refusal(event, f"a config holds plain data, so remove the tag {event.tag}")
        count, deepest, self.deepest = self.count, self.deepest, 0
        self.count_against_limits(event, 1, len(place))
        if isinstance(event, yaml.ScalarEvent):
            value = _scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self.value(item, (*place, i)) for i, item in enumerate(self.members())]
        else:
            value = self.mapping(place)
        if event.anchor:
            self.anchors[event.anchor] = value, self.count - count, self.deepest - len(place)
        self.deepest = max(deepest, self.deepest)
        return value

    def members(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def mapping(self, place: KeyPath) -> dict[str, Any]:
        own: dict[str, Any] = {}
        for event in self.members():
            if not isinstance(event, yaml.ScalarEvent):
                raise self.refusal(event, "a key must be plain text")
            key, line = event.value, _line(event)
            first = self.problems.lines.setdefault((*place, key), line)
            if key in own:
                self.problems.add_line(line, f"the key {key!r} is repeated from line {first}")
            own.setdefault(key, self.value(next(self.events), (*place, key)))
        merged = own.pop("<<", [])
        for other in merged if isinstance(merged, list) else [merged]:
            if not isinstance(other, dict):
                raise self.problems.fatal(self.problems.line((*place, "<<")), "<< takes a mapping")
            own = other | own
        return own

    def alias(self, event: Any, place: KeyPath) -> Any:
        if event.anchor not in self.anchors:
            raise self.refusal(event, f"no anchor &{event.anchor} is complete before this alias")
        value, size, height = self.anchors[event.anchor]
        self.count_against_limits(event, size, len(place) + height)
        return copy.deepcopy(value)

    def count_against_limits(self, event: Any, size: int, depth: int) -> None:
        self.count += size
        self.deepest = max(self.deepest, depth)
        if depth > MAX_DEPTH:
            raise self.refusal(event, f"values are nested past the limit of {MAX_DEPTH} levels")
        if self.count > MAX_VALUES:
            raise self.refusal(event, f"the config expands past the limit of {MAX_VALUES:,} values")

    def refusal(self, event: Any, message: str) -> Exception:
        return self.problems.fatal(_line(event), message)
