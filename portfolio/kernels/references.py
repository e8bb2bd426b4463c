"""Lets kernels pass a large named tuple as one address.

Numba hands a tuple on field by field, and an array as seven words. With thirty arrays that makes
a call cost more than a helper's work, and compiling several times as slow.

This adds a type to numba through its interface for extensions, and writes LLVM's instructions. Like
``numba_internals``, it is a reason to run ``tests/kernels`` before allowing a new version.
"""

import hashlib
from typing import Any, TypeVar

import numba
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    models,
    register_model,
    typeof_impl,
    unbox,
)

_Tuple = TypeVar("_Tuple", bound=type)


def by_reference(named_tuple: _Tuple) -> _Tuple:
    """Mark a class of named tuples. Kernels can read their fields, but not make or return one."""
    typeof_as_tuple = typeof_impl.dispatch(tuple)
    typeof_impl.register(named_tuple)(lambda value, c: _Reference(typeof_as_tuple(value, c)))
    return named_tuple


class _Reference(numba.types.Type):  # type: ignore[misc]
    """The address of a named tuple, which lasts as long as the call from Python."""

    def __init__(self, target: Any) -> None:
        self.target = target
        # The name tells types apart, also in the cache. It is short since every symbol has it.
        digest = hashlib.sha256(repr(_layout(target)).encode()).hexdigest()
        super().__init__(f"{target.instance_class.__name__}_{digest[:16]}")


def _layout(field: Any) -> object:
    if isinstance(field, numba.types.BaseNamedTuple):
        return list(zip(field.fields, map(_layout, field.types), strict=True))
    return str(field)


@register_model(_Reference)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, reference: _Reference) -> None:
        address = manager.lookup(reference.target).get_value_type().as_pointer()
        super().__init__(manager, reference, address)


@infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = _Reference

    def generic_resolve(self, reference: _Reference, name: str) -> Any:
        target = reference.target
        return target[target.fields.index(name)] if name in target.fields else None


def _read_field(context: Any, builder: Any, reference: _Reference, address: Any, name: str) -> Any:
    field = cgutils.gep_inbounds(builder, address, 0, reference.target.fields.index(name))
    return _read(builder, field)


def _read(builder: Any, address: Any) -> Any:
    """Load a value word by word, and promise that none changes, so that loops need not reload."""
    kind = address.type.pointee
    if not hasattr(kind, "elements"):
        word = builder.load(address)
        word.set_metadata("invariant.load", builder.module.add_metadata([]))
        return word
    value = kind(None)
    for index in range(len(kind.elements)):
        part = _read(builder, cgutils.gep_inbounds(builder, address, 0, index))
        value = builder.insert_value(value, part, index)
    return value


def _from_python(reference: _Reference, value: Any, c: Any) -> Any:
    native = c.unbox(reference.target, value)
    address = cgutils.alloca_once_value(c.builder, native.value)
    return NativeValue(address, is_error=native.is_error, cleanup=native.cleanup)


lower_getattr_generic(_Reference)(_read_field)
unbox(_Reference)(_from_python)
