"""What the functions of `perfport.algorithms` share: operators, shapes and new arrays."""

import math
import operator
import sys
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from perfport import _native
from perfport._errors import CallError

Operator = (
    Literal["sum", "product", "min", "max", "bit_and", "bit_or", "bit_xor"] | _native.Function
)

_KINDS = {"sum": 1, "product": 2, "min": 3, "max": 4, "bit_and": 5, "bit_or": 6, "bit_xor": 7}


class Described(NamedTuple):
    dtype: str
    shape: tuple[int, ...]


class Call(NamedTuple):
    """One call, which messages know as `name`."""

    name: str
    device: object
    variant: str | None
    check_indices: bool = True

    def describe(self, label: str, array: object, rank: int | None = 1) -> Described:
        """NumPy would work along an axis, so an array of another rank is not taken as flat."""
        found = Described(*_native.describe_array(self.name, label, array))
        if rank is not None and len(found.shape) != rank:
            raise CallError(
                f"{self.name}(): '{label}' has the shape {found.shape}, but needs {rank} "
                f"{'axis' if rank == 1 else 'axes'}; reshape it"
            )
        return found

    def output(self, out: Any, like: Any, dtype: str, shape: tuple[int, ...]) -> Any:
        """`out`, or else a new array of the library that `like` is from."""
        if out is not None:
            if (given := self.describe("out", out, None).shape) != shape:
                raise CallError(f"{self.name}(): 'out' has the shape {given}, but needs {shape}")
            return out
        library = sys.modules.get(type(like).__module__.partition(".")[0])
        if library is None or library.__name__ not in ("numpy", "cupy", "torch"):
            return _native.Array.zeros(shape, dtype)
        if library.__name__ == "torch":
            return like.new_empty(shape, dtype=getattr(library, dtype))
        if library.__name__ == "cupy":
            with like.device:
                return library.empty(shape, dtype)
        return library.empty(shape, dtype)

    def matrix(self, label: str, array: object, transposed: bool) -> tuple[int, int, int, int]:
        """Its rows, columns and their strides."""
        rows, columns = self.describe(label, array, 2).shape
        return (columns, rows, 1, columns) if transposed else (rows, columns, columns, 1)

    def initial(self, given: object, op: Operator, dtype: str) -> object:
        """`given`, or else the operator's identity."""
        if given is not None:
            return given
        if isinstance(op, _native.Function):
            raise TypeError(f"{self.name}(): an operator of your own needs 'initial'")
        least: float = -math.inf
        most: float = math.inf
        if "int" in dtype:
            span = 2 ** int(dtype.partition("int")[2])
            least = 0 if dtype.startswith("u") else -span // 2
            most = least + span - 1
        ones = most if least == 0 else -1
        return {"product": 1, "min": most, "max": least, "bit_and": ones}.get(op, 0)

    def run(
        self,
        inputs: Mapping[str, object],
        outputs: Mapping[str, object],
        numbers: Mapping[str, object] | None = None,
        *,
        words: Sequence[int] = (),
        op: Operator = "sum",
        answers: bool = False,
    ) -> Any:
        if not isinstance(op, _native.Function) and not (isinstance(op, str) and op in _KINDS):
            raise ValueError(
                f"{self.name}(): 'op' must be a perfport.Function or one of {', '.join(_KINDS)}, "
                f"not {op!r}"
            )
        return _native.run_algorithm(
            self.name,
            list(inputs.items()),
            list(outputs.items()),
            list((numbers or {}).items()),
            words,
            op if isinstance(op, _native.Function) else _KINDS[op],
            answers,
            self.device,
            self.variant,
            not self.check_indices,
        )

    def word(self, label: str, number: int) -> int:
        if not 0 <= operator.index(number) < 2**64:
            raise OverflowError(f"{self.name}(): '{label}' does not fit in uint64")
        return operator.index(number)


def first(array: Any, count: int) -> Any:
    if isinstance(array, _native.Array):
        return _native.first_elements(array, count)
    return array[:count]
