"""The stored fields keep their names, and new ones have defaults, so that old records open."""

from pathlib import Path

from msgspec import inspect

from portfolio.engine.state import State
from portfolio.problems.registry import families
from portfolio.storage.schema import StoredInstance, StoredSettings

#: The fields that records of this format may hold, one a line. Lines are added, never changed.
KNOWN = Path(__file__).with_name("format-2-fields.txt")


def fields_in(kind, path):
    """Yield the path of each field in a type, at any depth, and whether it lacks a default."""
    for field in getattr(kind, "fields", ()):
        yield f"{path}.{field.encode_name}", field.required
        yield from fields_in(field.type, f"{path}.{field.encode_name}")
    parts = [*getattr(kind, "types", ()), *getattr(kind, "item_types", ())]
    parts += [getattr(kind, name) for name in ("item_type", "value_type") if hasattr(kind, name)]
    for part in parts:
        tag = getattr(part, "tag", None)
        yield from fields_in(part, f"{path}:{tag}" if tag else path)


def stored_fields():
    types = {"instance": StoredInstance, "settings": StoredSettings, "state": State}
    types |= {name: family.data_type for name, family in families().items()}
    fields = {}
    for name, kind in types.items():
        fields.update(fields_in(inspect.type_info(kind), name))
    return fields


def test_no_stored_field_is_renamed_or_dropped():
    assert set(KNOWN.read_text().split()) <= stored_fields().keys()


def test_a_new_field_of_a_stored_type_has_a_default():
    known = set(KNOWN.read_text().split())
    owners = {path.rpartition(".")[0] for path in known}
    required = {path for path, is_required in stored_fields().items() if is_required}
    assert {path for path in required - known if path.rpartition(".")[0] in owners} == set()
