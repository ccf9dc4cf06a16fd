"""A user's pretty-printers for printers.hip."""

import gdb


class Angle:
    def __init__(self, value):
        self.value = value

    def to_string(self):
        return f"{int(self.value['degrees'])} degrees"


class Row:
    """This serves a class that holds its elements, and one that points to them."""

    def __init__(self, value):
        items = value["items"]
        self.first = (
            items if items.type.code == gdb.TYPE_CODE_PTR else items.address.cast(items.type.target().pointer())
        )
        self.count = int(value["count"])

    def to_string(self):
        return f"row of {self.count}"

    def display_hint(self):
        return "array"

    def children(self):
        return ((f"[{index}]", self.first[index]) for index in range(self.count))


class Total:
    def __init__(self, value):
        self.value = value

    def to_string(self):
        return f"total {sum(int(self.value['items'][index]) for index in range(2))}"


class Broken:
    def __init__(self, value):
        pass

    def to_string(self):
        raise ValueError("broken")


PRINTERS = {"Angle": Angle, "Held": Row, "Pointed": Row, "Total": Total, "Broken": Broken, "Uneven": Angle}


def lookup(value):
    printer = PRINTERS.get(value.type.strip_typedefs().tag)
    return printer and printer(value)


gdb.pretty_printers.append(lookup)
