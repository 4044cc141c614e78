import random

from pellucid.ir.nodes import NO_TYPE, Block, Function


def test_a_predecessor_is_found_wherever_it_has_moved():
    function = Function(NO_TYPE)
    arms = [Block(function) for _ in range(40)]
    joins = [Block(function), Block(function)]
    chance = random.Random(1)
    for count in [*range(41), *range(40, -1, -1)]:
        for join in joins:
            join.predecessors = chance.sample(arms, count)
        for arm in arms:
            for join in joins:
                expected = join.predecessors.index(arm) if arm in join.predecessors else -1
                assert join.predecessor_index(arm) == expected
