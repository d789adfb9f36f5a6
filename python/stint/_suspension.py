"""Finds the `with` blocks that have an `await` or a `yield` in them."""

import dis
import enum
from types import CodeType


class Suspension(enum.IntEnum):
    """A block that has both counts as one that yields."""

    NONE = 0
    AWAITS = 1
    YIELDS = 2


# The low two bits of RESUME say what came before: the start, `yield`, `yield from` or `await`.
_BEFORE_RESUME = (Suspension.NONE, Suspension.YIELDS, Suspension.YIELDS, Suspension.AWAITS)


def blocks_of(code: CodeType) -> dict[int, Suspension]:
    """Each block, by the offset of the instruction that calls `__enter__`.

    The exception table tells what is in a block: all that an exception would take to its handler.
    """
    bytecode = dis.Bytecode(code)
    instructions = list(bytecode)
    before = {later.offset: each.offset for each, later in zip(instructions, instructions[1:])}
    with_handlers = {before[each.offset] for each in instructions
                     if each.opname == "WITH_EXCEPT_START"}

    handler_at: dict[int, int] = {}
    entry_of: dict[int, int] = {}
    for stretch in bytecode.exception_entries:  # type: ignore[attr-defined]
        handler_at.update(dict.fromkeys(range(stretch.start, stretch.end, 2), stretch.target))
        if stretch.target in with_handlers:
            entry_of.setdefault(stretch.target, before[stretch.start])

    blocks = dict.fromkeys(entry_of.values(), Suspension.NONE)
    for resume in (each for each in instructions if each.opname == "RESUME"):
        offset = resume.offset
        while offset in handler_at:
            offset = handler_at[offset]
            if offset in entry_of:
                entry = entry_of[offset]
                blocks[entry] = max(blocks[entry], _BEFORE_RESUME[(resume.arg or 0) & 3])
    return blocks
