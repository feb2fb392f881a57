# Stops once at each of LINES in test.c, and prints `= LINE FUNCTION NAME NUMBER` for each number that a variable shows.
import gdb

MOST_PER_VARIABLE = 12


def numbers(name, value):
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


def show(frame, line):
    block, seen = frame.block(), set()
    while block:
        for symbol in block:
            if (symbol.is_variable or symbol.is_argument) and symbol.name not in seen:
                seen.add(symbol.name)
                # Before its declaration has run, it holds nothing to compare.
                if symbol.is_argument or symbol.line < line:
                    show_variable(frame, line, symbol)
        block = None if block.function else block.superblock


def show_variable(frame, line, symbol):
    try:
        for _, (name, value) in zip(range(MOST_PER_VARIABLE), numbers(symbol.name, symbol.value(frame))):
            if not value.is_optimized_out:
                print("=", line, frame.name(), name, int(value))
    except gdb.error:
        pass


class Stop(gdb.Breakpoint):
    def __init__(self, line):
        super().__init__(source="test.c", line=line, internal=True)
        self.line = line


# A breakpoint on a line without code would move to a later one.
with_code = set(gdb.lookup_global_symbol("main").symtab.linetable().source_lines())
stops = [Stop(line) for line in LINES if line in with_code]
reached = []
gdb.events.stop.connect(lambda event: reached.extend(getattr(event, "breakpoints", [])))
gdb.execute("run > /dev/null", to_string=True)
while gdb.selected_inferior().pid and reached:
    for stop in reached:
        if gdb.selected_frame().find_sal().line == stop.line:
            print("stopped", stop.line)
            show(gdb.selected_frame(), stop.line)
        stop.delete()
    reached.clear()
    gdb.execute("continue", to_string=True)
print("finished")
