"""The kinds of source."""

from collections.abc import Callable
from dataclasses import dataclass

from monitor.services.sources import folder, label_studio, sql
from monitor.services.sources.parts import Address, Part


@dataclass(frozen=True)
class SourceKind:
    address: Callable[[str, str, str], Address]  # checks a location, a selection and a secret
    look: Callable[[Address, str], dict[str, Part]]  # by name; a lone part takes the label given
    every_seconds: float


KINDS = {
    "folder": SourceKind(folder.address, folder.look, 5),
    "sql": SourceKind(sql.address, sql.look, 300),
    "label-studio": SourceKind(label_studio.address, label_studio.look, 300),
}
