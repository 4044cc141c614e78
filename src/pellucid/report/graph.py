"""Lays out a function's control-flow graph for drawing as SVG."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

from fast_sugiyama import from_edges

from pellucid.report.listing import Block, Section

NODE_WIDTH = 128
NODE_HEIGHT = 40
COLUMN = 148
LANE = 12  # Between edges that run side by side.
LAYER = 72
MARGIN = 24
MOST_SPAN = 200_000  # Of all edges, in blocks passed. It bounds the bends, which deep nesting makes quadratic.

Point = tuple[float, float]
Pair = tuple[int, int]


@dataclass
class Node:
    block: Block
    x: float
    y: float

    @property
    def lines(self) -> str:
        numbers = [row.place.number for row in self.block.rows if row.place is not None]
        if not numbers:
            return "no source line"
        return f"line {numbers[0]}" if numbers[0] == numbers[-1] else f"line {numbers[0]} → {numbers[-1]}"


@dataclass
class Edge:
    path: str
    kind: str  # "jump", "true", "false" or "back".


@dataclass
class Graph:
    nodes: list[Node]
    edges: list[Edge]
    width: float
    height: float


def lay_out(function: Section) -> Graph | None:
    """None for a function that is too large to draw."""
    blocks = function.blocks[1:]
    branches = _branches(blocks)
    if sum(abs(start - end) for start, end in branches) > MOST_SPAN:
        return None
    points, routes = _place(blocks, branches)
    nodes = [Node(block, *points[index]) for index, block in enumerate(blocks)]
    edges = [
        Edge(_path([points[step] for step in routes[min(pair), max(pair)]], kind == "back"), kind)
        for pair, kind in branches.items()
    ]
    width = max(x for x, _ in points.values()) + COLUMN / 2 + MARGIN
    return Graph(nodes, edges, width, max(y for _, y in points.values()) + NODE_HEIGHT / 2 + MARGIN)


def _branches(blocks: list[Block]) -> dict[Pair, str]:
    """Blocks are written in an order in which only back edges point up."""
    positions = {block.label: index for index, block in enumerate(blocks)}
    branches = {}
    for index, block in enumerate(blocks):
        is_conditional = any(row.opcode == "OpBranchConditional" for row in block.rows[-2:])
        for order, target in enumerate(positions[label] for label in block.successors):
            kind = ("true", "false")[order] if is_conditional else "jump"
            branches[index, target] = "back" if target <= index else kind
    return branches


def _place(blocks: list[Block], branches: dict[Pair, str]) -> tuple[dict[int, Point], dict[Pair, list[int]]]:
    """Where each block and each bend stands, and the steps of each edge from top to bottom."""
    pairs = {(min(pair), max(pair)) for pair in branches}
    # Unseen edges keep the code after a loop below its body, and tie unreachable blocks to the rest.
    positions = {block.label: index for index, block in enumerate(blocks)}
    pairs |= {(end, positions[blocks[top].loop_merge]) for end, top in branches if top < end and blocks[top].loop_merge}
    pairs = {(top, bottom) for top, bottom in pairs if top < bottom}
    reached = {bottom for _, bottom in pairs}
    pairs |= {(index - 1, index) for index in range(1, len(blocks)) if index not in reached}
    routes = {(index, index): [index] for index in range(len(blocks))}
    if not pairs:
        return {0: (MARGIN + COLUMN / 2, MARGIN + NODE_HEIGHT / 2)}, routes
    placed, _, _, segments = from_edges(sorted(pairs), vertex_spacing=COLUMN, dummy_size=0.1, ranking_type="up")[0]
    points = _squeeze({int(step): point for step, point in placed}, len(blocks))
    return points, routes | _routes([(int(start), int(end)) for start, end in segments or []], len(blocks))


def _squeeze(points: dict[int, Point], block_count: int) -> dict[int, Point]:
    """The layout gives a bend nearly the room of a block. This takes that back, and keeps columns and their order."""
    columns = defaultdict(list)
    for step, (x, y) in points.items():
        columns[round(x)].append((step, round(y / COLUMN), (COLUMN if step < block_count else LANE) / 2))
    top = max(layer for column in columns.values() for _, layer, _ in column)
    taken: dict[int, float] = defaultdict(lambda: MARGIN)  # How far each layer is filled.
    squeezed = {}
    x = 0
    for _, column in sorted(columns.items()):
        x = max(x, *(taken[layer] + half for _, layer, half in column))
        for step, layer, half in column:
            taken[layer] = x + half
            squeezed[step] = (x, (top - layer) * LAYER + MARGIN + NODE_HEIGHT / 2)
    return squeezed


def _routes(segments: list[Pair], block_count: int) -> dict[Pair, list[int]]:
    """The layout cuts a long edge into segments, between bends that it numbers after the blocks."""
    below = defaultdict(list)
    for start, end in segments:
        below[start].append(end)
    routes = {}
    for start, end in segments:
        if start < block_count:
            route = [start, end]
            while route[-1] >= block_count:
                route.append(below[route[-1]][0])
            routes[start, route[-1]] = route
    return routes


def _path(points: list[Point], is_back: bool) -> str:
    half = NODE_HEIGHT / 2
    if len(points) == 1:
        x, y = points[0]
        return f"M{x + NODE_WIDTH / 2:.0f} {y + 10:.0f}c26 10 26 -30 0 -20"
    if is_back:
        # Off the middle, so that it does not lie on a forward edge between the same two blocks.
        points = [(x + 36 * (index in (0, len(points) - 1)), y) for index, (x, y) in enumerate(reversed(points))]
        half = -half
    path = f"M{points[0][0]:.0f} {points[0][1] + half:.0f}"
    for (from_x, from_y), (x, y) in pairwise(points):
        middle = (from_y + y) / 2
        path += f"V{from_y + half:.0f}C{from_x:.0f} {middle:.0f} {x:.0f} {middle - half / 4:.0f} {x:.0f} {y - half:.0f}"
    return path
