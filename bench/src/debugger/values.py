"""Stops once at each line of test.c in `$lines`, and prints `= LINE FUNCTION NAME NUMBER` for what variables show."""

from collections.abc import Iterator
from itertools import islice

import gdb

MOST_PER_VARIABLE = 12


def numbers(name: str, value: gdb.Value) -> Iterator[tuple[str, gdb.Value]]:
    kind = value.type.strip_typedefs()
    if kind.code == gdb.TYPE_CODE_ARRAY:
        for index in range(kind.range()[1] + 1):
            yield from numbers(f"{name}[{index}]", value[index])
    elif kind.code in (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION):
        for field in kind.fields():
            if field.name:
                yield from numbers(f"{name}.{field.name}", value[field])
    elif kind.code == gdb.TYPE_CODE_INT:
        yield name, value


def show(frame: gdb.Frame, line: int) -> None:
    block: gdb.Block | None = frame.block()
    seen: set[str] = set()
    while block:
        for symbol in block:
            if (symbol.is_variable or symbol.is_argument) and symbol.name not in seen:
                seen.add(symbol.name)
                # Before its declaration has run, it holds nothing to compare.
                if symbol.is_argument or symbol.line < line:
                    show_variable(frame, line, symbol)
        block = None if block.function else block.superblock


def show_variable(frame: gdb.Frame, line: int, symbol: gdb.Symbol) -> None:
    try:
        for name, value in islice(numbers(symbol.name, symbol.value(frame)), MOST_PER_VARIABLE):
            if not value.is_optimized_out:
                print("=", line, frame.name(), name, int(value))
    except gdb.error:
        pass


def main() -> None:
    wanted, entry = gdb.convenience_variable("lines"), gdb.lookup_global_symbol("main")
    assert wanted is not None and entry is not None
    # A breakpoint on a line without code would move to a later one.
    with_code = set(entry.symtab.linetable().source_lines())
    lines = [line for line in map(int, wanted.string().split()) if line in with_code]
    stops = {gdb.Breakpoint(source="test.c", line=line, internal=True): line for line in lines}
    reached: list[gdb.Breakpoint] = []
    gdb.events.stop.connect(lambda event: reached.extend(getattr(event, "breakpoints", [])))
    gdb.execute("run > /dev/null", to_string=True)
    while gdb.selected_inferior().pid and reached:
        for stop in reached:
            if gdb.selected_frame().find_sal().line == stops[stop]:
                print("stopped", stops[stop])
                show(gdb.selected_frame(), stops[stop])
            stop.delete()
        reached.clear()
        gdb.execute("continue", to_string=True)
    print("finished")


main()
