"""Single changes to a module that are likely to alter its behaviour. Some make it invalid."""

from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from pellucid.reduce.listing import Item, Listing
from pellucid.spirv.enums import BuiltIn, Decoration, ExecutionMode
from pellucid.spirv.grammar import enumerant_name, opcode_name
from pellucid.spirv.opcodes import Op

SIBLINGS = [
    [Op.I_ADD, Op.I_SUB, Op.I_MUL],
    [Op.U_DIV, Op.U_MOD, Op.S_DIV, Op.S_MOD],
    [Op.F_ADD, Op.F_SUB, Op.F_MUL, Op.F_DIV],
    [Op.BITWISE_AND, Op.BITWISE_OR, Op.BITWISE_XOR],
    [Op.SHIFT_LEFT_LOGICAL, Op.SHIFT_RIGHT_LOGICAL],
    [Op.LOGICAL_AND, Op.LOGICAL_OR],
    [Op.I_EQUAL, Op.I_NOT_EQUAL, Op.U_LESS_THAN, Op.U_LESS_THAN_EQUAL, Op.U_GREATER_THAN, Op.S_LESS_THAN],
    [Op.F_ORD_LESS_THAN, Op.F_ORD_GREATER_THAN],
    [Op.DPDX, Op.DPDY, Op.FWIDTH],
    [Op.ATOMIC_I_ADD, Op.ATOMIC_U_MAX, Op.ATOMIC_OR],
    [Op.KILL, Op.RETURN],
    [Op.CONSTANT_TRUE, Op.CONSTANT_FALSE],
    [Op.SPEC_CONSTANT_TRUE, Op.SPEC_CONSTANT_FALSE],
]
ORDERED = (
    Op.I_SUB, Op.F_SUB, Op.F_DIV, Op.U_DIV, Op.U_MOD, Op.SELECT, Op.BRANCH_CONDITIONAL, Op.COMPOSITE_CONSTRUCT,
    Op.CONSTANT_COMPOSITE, Op.U_LESS_THAN, Op.S_LESS_THAN, Op.F_ORD_LESS_THAN, Op.FUNCTION_CALL, Op.COPY_MEMORY,
)  # fmt: skip
WITH_LITERALS = (Op.COMPOSITE_EXTRACT, Op.COMPOSITE_INSERT, Op.VECTOR_SHUFFLE, Op.SWITCH, Op.EXT_INST, Op.TYPE_IMAGE)
HINTS = (Op.LINE, Op.NO_LINE, Op.LABEL, Op.BRANCH, Op.SELECTION_MERGE, Op.LOOP_MERGE, Op.LOAD, Op.VARIABLE)
DEBUG_SETS = (b"NonSemantic.Shader", b"OpenCL.DebugInfo")
NUMBERED = (Decoration.BINDING, Decoration.DESCRIPTOR_SET, Decoration.LOCATION, Decoration.SPEC_ID)
LAID_OUT = (Decoration.OFFSET, Decoration.ARRAY_STRIDE, Decoration.MATRIX_STRIDE)
DEMANDS = (
    Decoration.NON_UNIFORM, Decoration.FLAT, Decoration.COHERENT, Decoration.VOLATILE, Decoration.NO_CONTRACTION,
    Decoration.INVARIANT, Decoration.NO_PERSPECTIVE, Decoration.CENTROID, Decoration.SPEC_ID,
)  # fmt: skip
INTERPOLATIONS = (Decoration.FLAT, Decoration.NO_PERSPECTIVE, Decoration.CENTROID)
BUILT_INS = [
    [BuiltIn.GLOBAL_INVOCATION_ID, BuiltIn.LOCAL_INVOCATION_ID, BuiltIn.WORKGROUP_ID],
    [BuiltIn.LOCAL_INVOCATION_INDEX, BuiltIn.SUBGROUP_LOCAL_INVOCATION_ID],
    [BuiltIn.VERTEX_INDEX, BuiltIn.INSTANCE_INDEX],
    [BuiltIn.LAUNCH_ID_KHR, BuiltIn.LAUNCH_SIZE_KHR],
    [BuiltIn.CLIP_DISTANCE, BuiltIn.CULL_DISTANCE],
]
ORIENTATIONS = [Decoration.ROW_MAJOR, Decoration.COL_MAJOR]


class Change(NamedTuple):
    edits: dict[int, list[Item]]  # What stands at each of these indices instead.
    text: str


def with_word(item: Item, place: int, word: int) -> Item:
    return item._replace(words=(*item.words[:place], word, *item.words[place + 1 :]))


def name_of(index: int, item: Item) -> str:
    return f"{opcode_name(item.opcode)} " + (f"%{item.result}" if item.result else f"at {index}")


def other_than(old: int, families: list[list[int]], random: Random) -> Iterator[int]:
    return (random.choice([each for each in family if each != old]) for family in families if old in family)


def code_of(listing: Listing) -> Iterator[tuple[int, Item]]:
    """Without debug instructions."""
    for index, item in enumerate(listing.items):
        words = listing.definitions[item.words[2]].words if item.opcode == Op.EXT_INST else ()
        if not b"".join(word.to_bytes(4, "little") for word in words[1:]).startswith(DEBUG_SETS):
            yield index, item


def operands(listing: Listing, random: Random) -> Iterator[Change]:
    kinds = (Op.CONSTANT, Op.CONSTANT_COMPOSITE, Op.VARIABLE)
    known = [item for item in listing.items[: listing.code_start] if item.opcode in kinds]
    starts = {index: block.start for block in listing.blocks for index in range(block.start, block.end + 1)}
    for index, item in code_of(listing):
        for place in item.places[bool(item.type) :] if index in starts or item.opcode in kinds else ():
            old = listing.definitions[item.words[place]]
            others = [each for each in known + listing.items[starts.get(index, index) : index] if each.type == old.type]
            if old.type and (others := [each for each in others if each.result != old.result]):
                new = random.choice(others).result
                text = f"{name_of(index, item)} takes %{new} for %{old.result}"
                yield Change({index: [with_word(item, place, new)]}, text)


def instructions(listing: Listing, random: Random) -> Iterator[Change]:
    for index, item in code_of(listing):
        name, words = name_of(index, item), item.words
        for new in other_than(item.opcode, SIBLINGS, random):
            yield Change({index: [item._replace(opcode=new)]}, f"{name} is {opcode_name(new)}")
        if item.opcode in ORDERED and words[-1] != words[-2]:
            yield Change({index: [item._replace(words=(*words[:-2], words[-1], words[-2]))]}, f"{name} is swapped")
        literals = [place for place in range(1, len(words)) if place not in item.places and place != bool(item.type)]
        if item.opcode in WITH_LITERALS and literals:
            place = random.choice(literals)
            yield Change({index: [with_word(item, place, words[place] ^ 1)]}, f"{name} has another word {place}")
        if index > listing.code_start and item.opcode not in HINTS and not listing.users.get(item.result):
            yield Change({index: []}, f"{name} is gone")


def constants(listing: Listing, random: Random) -> Iterator[Change]:
    used = {each for _, item in code_of(listing) for each in item.uses}
    for index, item in enumerate(listing.items):
        if item.opcode in (Op.CONSTANT, Op.SPEC_CONSTANT) and item.result in used:
            bits, is_float = item.words[2], listing.definitions[item.type].opcode == Op.TYPE_FLOAT
            choices = [bits ^ 1 << shift for shift in (12, 20, 22, 23, 31)] if bits else [0x3F000000]
            bits = random.choice(choices if is_float else [bits + 1, bits + 1, bits - 1, bits ^ 2]) & 0xFFFFFFFF
            text = f"constant %{item.result} is {bits:#x}, not {item.words[2]:#x}"
            yield Change({index: [with_word(item, 2, bits)]}, text)


def modes(listing: Listing, random: Random) -> Iterator[Change]:
    for index, item in enumerate(listing.items):
        if item.opcode == Op.EXECUTION_MODE:
            name = f"the mode {enumerant_name('ExecutionMode', item.words[1])}"
            yield Change({index: []}, f"{name} is gone")
            for place in range(2, len(item.words)):
                yield Change({index: [with_word(item, place, item.words[place] // 2 or 2)]}, f"{name} is changed")
            new = random.choice([ExecutionMode.EARLY_FRAGMENT_TESTS, ExecutionMode.PIXEL_CENTER_INTEGER])
            added = item._replace(words=(item.words[0], new))
            yield Change({index: [item, added]}, f"the mode {enumerant_name('ExecutionMode', new)} is added")


def decorations(listing: Listing, random: Random) -> Iterator[Change]:
    last_with: dict[int, int] = {}
    for index, item in enumerate(listing.items):
        if item.opcode not in (Op.DECORATE, Op.MEMBER_DECORATE):
            continue
        place, end = 1 + (item.opcode == Op.MEMBER_DECORATE), len(item.words) - 1
        kind, value = item.words[place], item.words[end]
        name = f"{enumerant_name('Decoration', kind)} of %{item.words[0]}"
        if kind in DEMANDS:
            yield Change({index: []}, f"{name} is gone")
        values = [value + random.randint(1, 3)] * (kind in NUMBERED) + [value + 16] * (kind in LAID_OUT)
        values += other_than(
            value, BUILT_INS if kind == Decoration.BUILT_IN else [ORIENTATIONS] * (place == end), random
        )
        for new in values:
            yield Change({index: [with_word(item, end, new)]}, f"{name} is {new}, not {value}")
        if kind in NUMBERED and (other := listing.items[last_with.get(kind, index)]).words[-1] != value:
            edits = {
                index: [with_word(item, end, other.words[-1])],
                last_with[kind]: [with_word(other, len(other.words) - 1, value)],
            }
            yield Change(edits, f"{name} is swapped with that of %{other.words[0]}")
        last_with[kind] = index
        if kind == Decoration.LOCATION:
            new = random.choice([*INTERPOLATIONS, Decoration.RELAXED_PRECISION])
            added = item._replace(words=(*item.words[:place], new))
            yield Change({index: [item, added]}, f"%{item.words[0]} gains {enumerant_name('Decoration', new)}")


def precisions(listing: Listing, random: Random) -> Iterator[Change]:
    end = next(index for index, item in enumerate(listing.items) if opcode_name(item.opcode).startswith("OpType"))
    for index, item in enumerate(listing.items):
        if item.opcode in (Op.F_ADD, Op.F_MUL, Op.F_DIV):
            added = Item(Op.DECORATE, (item.result, Decoration.RELAXED_PRECISION), (0,))
            yield Change({end: [added, listing.items[end]]}, f"{name_of(index, item)} gains RelaxedPrecision")


KINDS = {operands: 6, instructions: 6, constants: 6, decorations: 4, modes: 1, precisions: 1}  # With their weights.
