"""std::mdspan and Kokkos::View. src/source/values/mdspans.ts does the same for the device, and explains the rules."""

import functools
import itertools
import operator
import re

import gdb
import gdb.xmethod

from .values import RECORDS, REFERENCES, data_fields, referent

LIBRARY = re.compile(r"(?:std|Kokkos)(?:::(?:__\w+|[eE]xperimental|Impl|BV))*::(\w+)")
TEMPLATES = ("mdspan", "View", "BasicView")
DYNAMIC_EXTENT = 2**64 - 1
MOST_ELEMENTS = 1000000

# A printer's children are values, and a row with a stride is none. So the elements are children only in variable
# objects, which editors open. Elsewhere they are part of the text, by rows.
makes_children = False


def arguments_of(name):
    found, depth = [""], 0
    for character in re.sub(r"(?<!\w) | (?!\w)", "", name or ""):
        if character in ">)":
            depth -= 1
            if depth == 0:
                break
        if depth == 1 and character == ",":
            found.append("")
        elif depth > 0:
            found[-1] += character
        depth += character in "<("
    return [re.sub(r"^(\d+)[uUlL]+$", r"\1", each) for each in found if each]


def template_of(name):
    found = LIBRARY.match(name or "")
    return found.group(1) if found else ""


def all_parts(type_, path=(), holders=()):
    """Yields each member and base at any depth: its type, the way to it, and the templates that hold it."""
    bare = type_.strip_typedefs()
    template = template_of(bare.tag)
    if template == "SharedAllocationTracker":
        return
    yield bare, path, holders
    if bare.code in RECORDS:
        for field in data_fields(bare):
            yield from all_parts(field.type, (*path, field), (*holders, template))
    elif bare.code == gdb.TYPE_CODE_ARRAY:
        for index in range(min(bare.range()[1] + 1, 64)):
            yield from all_parts(bare.target(), (*path, index), holders)


def is_plain_accessor(name):
    if template_of(name) in ("SpaceAwareAccessor", "ReferenceCountedAccessor"):
        return is_plain_accessor(arguments_of(name)[-1])
    return template_of(name) in ("default_accessor", "aligned_accessor", "AtomicAccessorRelaxed")


def product(numbers):
    return functools.reduce(operator.mul, numbers, 1)


def left_strides(extents, second):
    return [second * product(extents[1:index]) if index else 1 for index in range(len(extents))]


def stride_rule(layout, rank, kept_count):
    template = template_of(layout)
    if template in ("layout_stride", "LayoutStride"):
        return (lambda extents, kept: kept) if kept_count == rank else None
    padding = (arguments_of(layout) or ["1"])[0]
    if kept_count > (0 if template in ("layout_left", "layout_right") else 1) or not padding.isdigit():
        return None
    multiple = int(padding) or 1
    if multiple == DYNAMIC_EXTENT and kept_count == 0 and rank > 1:
        return None

    def left(extents, kept):
        return left_strides(extents, kept[0] if kept else -(-product(extents[:1]) // multiple) * multiple)

    def right(extents, kept):
        return left(extents[::-1], kept)[::-1]

    if template in ("layout_left", "layout_left_padded", "LayoutLeft"):
        return left
    if template in ("layout_right", "layout_right_padded"):
        return right
    if template == "LayoutRight":
        return lambda extents, kept: kept + right(extents, [])[len(kept) :]
    return None


class MdspanType:
    def __init__(self, record):
        """Raises ValueError for a class whose elements may be anywhere."""
        parts = list(all_parts(record))
        names = {template_of(type_.tag): type_.tag for type_, _, _ in reversed(parts)}
        standard = names.get("BasicView") or names.get("mdspan")
        if standard:
            _, extents, layout, accessor = arguments_of(standard)
            index_name, *sizes = arguments_of(extents)
            is_plain = template_of(extents) == "extents" and is_plain_accessor(accessor)
        else:
            dimensions, layout, _ = arguments_of(names.get("ViewOffset"))
            sizes = arguments_of(dimensions)
            is_plain = arguments_of(names.get("ViewMapping"))[-1:] == ["void"]
        holder, dynamic_size = ("extents", DYNAMIC_EXTENT) if standard else ("ViewDimension", 0)
        numbers = [part for part in parts if part[0].code in (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_BOOL)]
        dynamic = [path for _, path, holders in numbers if holder in holders]
        self.kept = [path for _, path, holders in numbers if holder not in holders]
        [(pointer, self.data)] = [(type_, path) for type_, path, _ in parts if type_.code == gdb.TYPE_CODE_PTR]
        self.element = pointer.target()
        while self.element.code == gdb.TYPE_CODE_TYPEDEF and ">::" in self.element.name:
            self.element = self.element.target()
        self.strides = stride_rule(layout, len(sizes), len(self.kept))
        sizes = [int(size) for size in sizes]
        if not (is_plain and self.strides and self.element.sizeof and sizes.count(dynamic_size) == len(dynamic)):
            raise ValueError(record.tag)
        self.extents = [dynamic.pop(0) if size == dynamic_size else size for size in sizes]
        self.is_view = template_of(record.tag) != "mdspan"
        self.name = "Kokkos::View" if self.is_view else "std::mdspan"
        self.index_type = gdb.lookup_type("unsigned long" if self.is_view else index_name)


def as_mdspan(type_):
    bare = type_.strip_typedefs()
    record = bare.target().strip_typedefs() if bare.code in REFERENCES else bare
    if template_of(record.tag) not in TEMPLATES or not record.tag.endswith(">"):
        return None
    try:
        return MdspanType(record)
    except (ValueError, gdb.error):
        return None


class Mdspan:
    def __init__(self, type_, value):
        def part(path):
            return functools.reduce(operator.getitem, path, referent(value))

        self.type = type_
        self.extents = [each if isinstance(each, int) else int(part(each)) for each in type_.extents]
        self.strides = type_.strides(self.extents, [int(part(each)) for each in type_.kept])
        self.data = part(type_.data).cast(type_.element.pointer())
        self.has_data = int(self.data) != 0
        self.size = product(max(extent, 0) for extent in self.extents)

    def element(self, *indices):
        for dimension, (index, extent) in enumerate(zip(indices, self.extents)):
            if not 0 <= index < extent:
                raise gdb.GdbError("Index %d is out of range: extent(%d) is %d." % (index, dimension, extent))
        return (self.data + sum(map(operator.mul, indices, self.strides)) % 2**63).dereference()

    def along(self, numbers, dimension, beyond=None):
        if 0 <= dimension < len(numbers):
            return numbers[dimension]
        if dimension < 0 or beyond is None:
            raise gdb.GdbError("There is no dimension %d, as the rank is %d." % (dimension, len(numbers)))
        return beyond

    def extent(self, dimension):
        return self.along(self.extents, dimension, 1 if self.type.is_view else None)

    def summary(self):
        shape = " x ".join(map(str, self.extents)) or "rank 0"
        return "%s of %s%s" % (self.type.name, shape, "" if self.has_data else " with no data")


class TextPrinter:
    def __init__(self, mdspan):
        self.mdspan = mdspan

    def to_string(self):
        mdspan = self.mdspan
        if not mdspan.has_data or mdspan.size == 0:
            return mdspan.summary()
        options = getattr(gdb, "print_options", dict)()
        if options.get("summary") or options.get("max_depth") == 0:
            return mdspan.summary() + " = {...}"
        self.left = min(options.get("max_elements", gdb.parameter("print elements")) or MOST_ELEMENTS, MOST_ELEMENTS)
        try:
            return "%s = %s" % (mdspan.summary(), self.slice([]))
        except gdb.error as error:
            return "%s = <error reading variable: %s>" % (mdspan.summary(), error)

    def slice(self, indices):
        if len(indices) == len(self.mdspan.extents):
            self.left -= 1
            element = self.mdspan.element(*indices)
            element.fetch_lazy()
            return str(element)
        extent, items = self.mdspan.extents[len(indices)], []
        while len(items) < extent and self.left > 0:
            items.append(self.slice([*indices, len(items)]))
        return "{%s%s}" % (", ".join(items), "..." if len(items) < extent else "")


class TreePrinter:
    def __init__(self, mdspan):
        self.mdspan = mdspan

    def to_string(self):
        return self.mdspan.summary()

    def children(self):
        mdspan = self.mdspan
        ranges = [range(min(extent, MOST_ELEMENTS)) for extent in mdspan.extents]
        for indices in itertools.islice(itertools.product(*ranges), MOST_ELEMENTS if mdspan.has_data else 0):
            yield "[%s]" % ",".join(map(str, indices)), mdspan.element(*indices)


def printer_for(value):
    type_ = as_mdspan(value.type) if value.type.strip_typedefs().code not in REFERENCES else None
    try:
        return type_ and (TreePrinter if makes_children else TextPrinter)(Mdspan(type_, value))
    except gdb.error:
        return None


class Worker(gdb.xmethod.XMethodWorker):
    def __init__(self, type_, argument_types, result_type, compute):
        self.type, self.argument_types, self.result_type, self.compute = type_, argument_types, result_type, compute

    def get_arg_types(self):
        return self.argument_types

    def get_result_type(self, *_):
        return self.result_type

    def __call__(self, pointer, *arguments):
        # gdb takes the only worker that there is, even with too few arguments.
        count = len(self.argument_types)
        if len(arguments) != count:
            raise gdb.GdbError("That takes %d argument%s." % (count, "" if count == 1 else "s"))
        numbers = [referent(each) for each in arguments]
        if any(each.type.strip_typedefs().code == gdb.TYPE_CODE_FLT for each in numbers):
            raise gdb.GdbError("An index must be an integer.")
        result = self.compute(Mdspan(self.type, pointer.dereference()), *map(int, numbers))
        return result if isinstance(result, gdb.Value) else gdb.Value(result).cast(self.result_type)


class Matcher(gdb.xmethod.XMethodMatcher):
    """gdb calls these in place of the program's own methods, which are often inlined."""

    def __init__(self):
        super().__init__("wavebreak")

    def match(self, class_type, name):
        type_ = as_mdspan(class_type)
        if type_ is None:
            return None
        size, rank = gdb.lookup_type("unsigned long"), len(type_.extents)
        element = (rank, type_.element, Mdspan.element)
        data = (0, type_.element.pointer(), lambda mdspan: mdspan.data)
        method = {
            "operator()": element,
            "operator[]": element,
            "extent": (1, type_.index_type, Mdspan.extent),
            "extent_int": (1, gdb.lookup_type("int"), Mdspan.extent),
            "stride": (1, type_.index_type, lambda mdspan, dimension: mdspan.along(mdspan.strides, dimension)),
            "rank": (0, size, lambda _: rank),
            "size": (0, size, lambda mdspan: mdspan.size),
            "empty": (0, gdb.lookup_type("bool"), lambda mdspan: mdspan.size == 0),
            "data": data,
            "data_handle": data,
        }.get(name)
        if method is None:
            return None
        count, result_type, compute = method
        # gdb prefers the program's method if that takes an argument more nearly as it is.
        kinds = ["int", "unsigned int", "long", "unsigned long"] if count == 1 else ["long"]
        return [Worker(type_, (gdb.lookup_type(kind),) * count, result_type, compute) for kind in kinds]


def type_at(path, address):
    """The type of `a.b->c` in the code at an address, where there may be no frame."""
    first, *members = re.split(r"\s*(?:\.|->)\s*", path.strip())
    block = gdb.block_for_pc(address)
    symbol, is_member = gdb.lookup_symbol(first, block)
    if is_member or symbol is None:
        symbol, members = gdb.lookup_symbol("this", block)[0], [first, *members]
    type_ = symbol.type
    for name in members:
        while type_.strip_typedefs().code not in RECORDS:
            type_ = type_.strip_typedefs().target()
        type_ = next(part for part, way, _ in all_parts(type_) if way and getattr(way[-1], "name", None) == name)
    return type_


def is_mdspan(expression, addresses):
    """Whether an expression is one: in the selected frame, or else at any of these addresses. It is not evaluated."""
    for address in addresses or [None]:
        try:
            if address is None:
                text = gdb.execute("ptype/rmt " + expression, to_string=True)
                name = re.sub(r"^type = (const |volatile |class |struct )*", "", text)
                return template_of(name) in TEMPLATES and not name.rstrip().endswith(("*", ")"))
            if as_mdspan(type_at(expression, address)):
                return True
        except (RuntimeError, AttributeError, StopIteration):
            continue
    return False
