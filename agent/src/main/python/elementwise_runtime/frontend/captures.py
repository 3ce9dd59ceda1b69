"""Reads the values that a UDF captures, such as globals and closure cells, and detects later changes."""

from __future__ import annotations

import builtins
import marshal
import math
import sys
from contextlib import suppress
from datetime import date
from decimal import Decimal
from enum import Enum
from types import BuiltinFunctionType, CellType, FunctionType, ModuleType
from typing import Any, Callable

from ..protocol import MARSHAL_VERSION
from .abstract_values import (
    MUTABLE_TYPES,
    SCALAR_TYPES,
    SUPPORTED_VALUE_TYPES,
    Closure,
    ObjectConstant,
    UnsupportedUdfError,
)
from .object_attributes import read_object_attribute
from .object_constants import encode_constant
from .worker_environment import get_local_zone, is_default_decimal_context, is_default_time_locale

CHARACTERS_PER_ITEM = 64
"""In `CaptureSet.item_count`, strings count as one more item for each this many characters."""

MAX_PATTERN_CANDIDATES = 200
"""About this many strings of the constant pool may serve as a pattern that is chosen at run time."""

MAX_PATTERN_LIST_SIZE = 50
"""The strings of a larger collection are taken to be data, and not patterns."""

COLLECTION_TYPES = SUPPORTED_VALUE_TYPES - SCALAR_TYPES

UNDEFINED = object()


class CaptureSet:
    """The constant pool of one UDF's translation to IR, and a record of each lookup that it depends on.

    A function that was pickled by value has a private copy of its globals, which no other UDF can reach.
    Those globals are therefore not shared state.

    Attributes:
        item_count: The number of keys, values and items in the constants so far. The translation fails
            once it exceeds `max_item_count`.
        reads_shared_state: The UDF reads something that any code in the worker can change: a module
            (including `builtins`), a broadcast, an object's attribute, or a setting such as the time zone.
        has_mutable_data: A constant contains a list, dict or set, which another application of the same UDF
            in the query can change.
        has_missing_module: The translation failed on the import of a module that is not loaded yet.
    """

    def __init__(self, max_item_count: int) -> None:
        self.max_item_count = max_item_count
        self.item_count = 0
        self.reads_shared_state = False
        self.has_mutable_data = False
        self.has_missing_module = False
        self._constants: list[Any] = []
        self._constant_index_by_id: dict[int, int] = {}
        self._lookups: list[tuple[Callable[[], Any], Any]] = []
        self._marshalled_constants = b""
        self._has_objects = False
        self._strings: list[str] = []
        self._pattern_tables: list[tuple[dict[str, ObjectConstant], Callable[[str], ObjectConstant]]] = []

    def intern_constant(self, value: Any) -> int:
        """Return the index of `value` in the constant pool, and add it if it is not there."""
        if id(value) not in self._constant_index_by_id:
            self._count_items(value)
            self._constant_index_by_id[id(value)] = len(self._constants)
            self._constants.append(value)
        return self._constant_index_by_id[id(value)]

    def marshal_constants(self) -> bytes:
        """Return the marshalled constant pool, and keep it as the snapshot that `is_unchanged` compares."""
        for table, translate_source in self._pattern_tables:
            self._has_objects = True
            for source in self._strings:
                with suppress(UnsupportedUdfError):
                    table[source] = translate_source(source)
        self._marshalled_constants = self._marshal_pool()
        return self._marshalled_constants

    def create_pattern_table(
        self, translate_source: Callable[[str], ObjectConstant]
    ) -> dict[str, ObjectConstant]:
        """Return a dict that `marshal_constants` fills with the translations of the pool's strings."""
        self._pattern_tables.append(({}, translate_source))
        return self._pattern_tables[-1][0]

    def is_unchanged(self) -> bool:
        """Return True if each lookup still finds the same object, and no constant has been mutated."""
        try:
            return (
                all(look_up() is recorded_value for look_up, recorded_value in self._lookups)
                and self._marshal_pool() == self._marshalled_constants
            )
        except Exception:  # A cell or a slot is now empty, or a constant now contains an unsupported object.
            return False

    def read_function(self, function: FunctionType) -> Closure:
        self.reads_shared_state |= _is_module_namespace(function.__globals__)
        return Closure(
            self._record_lookup(lambda: function.__code__),
            function.__globals__,
            function.__closure__ or (),
            self._record_lookup(lambda: function.__defaults__) or (),
            self.read_entries(self._record_lookup(lambda: function.__kwdefaults__) or {}),
        )

    def read_entries(self, namespace: dict[str, Any]) -> dict[str, Any]:
        """Return a copy of `namespace`, and record the lookup of each entry."""
        return {name: self._read_entry(namespace, name) for name in namespace}

    def read_global(self, global_namespace: dict[str, Any], name: str) -> Any:
        """Look `name` up as LOAD_GLOBAL does: in `global_namespace`, and then in its built-ins."""
        value = self._read_entry(global_namespace, name)
        if value is UNDEFINED:
            module_or_dict = global_namespace.get("__builtins__", builtins)
            builtin_namespace = module_or_dict if type(module_or_dict) is dict else vars(module_or_dict)
            value = self._read_entry(builtin_namespace, name)
            self.reads_shared_state |= not _is_standard_member(builtins, name, value)
        return _require_defined(value, name)

    def read_cell(self, cell: CellType) -> Any:
        return self._record_lookup(lambda: cell.cell_contents)

    def get_loaded_module(self, name: str) -> ModuleType:
        """Return the top-level module `name`. It must be loaded already, so that its import runs no code."""
        module = sys.modules.get(name)
        self.has_missing_module = module is None
        if type(module) is not ModuleType or "." in name:
            raise UnsupportedUdfError(f"it imports {name}, which is not a loaded top-level module")
        return module

    def read_attribute(self, receiver: Any, name: str) -> Any:
        """Return a member of a module, the value of a broadcast, or an attribute of a class or an object."""
        receiver_type = type(receiver)
        if receiver_type is ModuleType:
            value = _require_defined(self._read_entry(vars(receiver), name), f"{receiver.__name__}.{name}")
            self.reads_shared_state |= not _is_standard_member(receiver, name, value)
            return value
        if name == "value" and _is_broadcast_class(receiver_type):
            self.reads_shared_state = True
            return self._record_lookup(lambda: receiver.value)
        if (receiver_type in SUPPORTED_VALUE_TYPES or receiver is str or receiver is dict) and hasattr(
            receiver, name
        ):
            return getattr(receiver, name)
        self.reads_shared_state = True
        return read_object_attribute(receiver, name, self._record_lookup)

    def read_local_zone(self) -> ObjectConstant:
        """Return the worker's time zone, and add it to the pool, where the JVM's conversions find it."""
        self.reads_shared_state = True
        zone: ObjectConstant = self._record_lookup(get_local_zone)
        self.intern_constant(zone)
        return zone

    def require_default_time_locale(self) -> None:
        self._require_setting(is_default_time_locale, "it uses dates, and the locale for times is not C")

    def require_default_decimal_context(self) -> None:
        self._require_setting(
            is_default_decimal_context, "it uses decimals, and their context is not the default"
        )

    def _require_setting(self, is_default: Callable[[], bool], reason: str) -> None:
        self.reads_shared_state = True
        if not any(look_up is is_default for look_up, _ in self._lookups) and not self._record_lookup(
            is_default
        ):
            raise UnsupportedUdfError(reason)

    def _marshal_pool(self) -> bytes:
        constants = encode_constant(self._constants) if self._has_objects else self._constants
        return marshal.dumps(constants, MARSHAL_VERSION)

    def _read_entry(self, namespace: dict[str, Any], name: str) -> Any:
        return self._record_lookup(lambda: namespace.get(name, UNDEFINED))

    def _record_lookup(self, look_up: Callable[[], Any]) -> Any:
        value = look_up()
        self._lookups.append((look_up, value))
        return value

    def _count_items(self, value: Any) -> None:
        """Add the size of `value` to `item_count`. Reject the UDF unless the IR supports it and its items.

        A collection that contains itself exceeds `max_item_count`, which ends the traversal.
        """
        worklist = [[value]]
        while worklist:
            items = worklist.pop()
            self._add_to_item_count(len(items))
            item_types = set(map(type, items))
            if not item_types <= SUPPORTED_VALUE_TYPES:
                for item in items:
                    if type(item) not in SUPPORTED_VALUE_TYPES:
                        self._add_object(item)
            self.has_mutable_data |= not item_types.isdisjoint(MUTABLE_TYPES)
            if str in item_types or bytes in item_types:
                strings = [item for item in items if type(item) in (str, bytes)]
                self._add_to_item_count(sum(map(len, strings)) // CHARACTERS_PER_ITEM)
                if len(strings) <= MAX_PATTERN_LIST_SIZE and len(self._strings) < MAX_PATTERN_CANDIDATES:
                    self._strings += [item for item in strings if type(item) is str]
            if not item_types <= SCALAR_TYPES:
                worklist += [item for item in items if type(item) in COLLECTION_TYPES]
                worklist += [item.values() for item in items if type(item) is dict]  # type: ignore[misc]

    def _add_object(self, value: Any) -> None:
        if isinstance(value, Enum):
            self._count_items(value._value_)
            if not _is_hashable(value._value_):
                raise UnsupportedUdfError("it uses an enum member with a mutable value")
        encode_constant(value)  # Rejects an unsupported object while its source line is known.
        self._has_objects = True
        if isinstance(value, date):
            self.require_default_time_locale()
        elif isinstance(value, Decimal):
            self.require_default_decimal_context()

    def _add_to_item_count(self, item_count: int) -> None:
        self.item_count += item_count
        if self.item_count > self.max_item_count:
            raise UnsupportedUdfError("its captured data is too large")


def has_other_threads() -> bool:
    """Return True if Python code may run in this process between the JVM's requests."""
    return len(sys._current_frames()) > 1


def _is_standard_member(module: ModuleType, name: str, value: Any) -> bool:
    """Return True if `value` is the original member `name` of `builtins` or `math`.

    Such members are assumed never to be reassigned, so they do not count as shared state.
    """
    if module is math and name in ("pi", "e", "tau", "inf", "nan"):
        return True
    is_function_or_class = type(value) in (BuiltinFunctionType, type)
    return (
        module in (builtins, math)
        and is_function_or_class
        and (value.__module__, value.__name__) == (module.__name__, name)
    )


def _is_hashable(value: Any) -> bool:
    return all(map(_is_hashable, value)) if type(value) is tuple else type(value) not in MUTABLE_TYPES


def _is_broadcast_class(value_type: type) -> bool:
    return value_type.__name__ == "Broadcast" and value_type.__module__.startswith("pyspark.")


def _is_module_namespace(global_namespace: dict[str, Any]) -> bool:
    """Return True unless cloudpickle rebuilt `global_namespace`, in which case it has no `__spec__`."""
    return "__spec__" in global_namespace


def _require_defined(value: Any, name: str) -> Any:
    if value is UNDEFINED:
        raise UnsupportedUdfError(f"it reads the undefined name {name}")
    return value
