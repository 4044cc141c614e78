"""Shadow memory, which finds two accesses to one place that nothing orders.

A control barrier orders all memory among those that meet at it. An atomic after a fence publishes what came before
the fence, to whoever runs an atomic later. That is more lenient than the Vulkan memory model, never stricter.
"""

from typing import Final

_SAME, _SUBGROUP, _WORKGROUP, _DEVICE = range(4)
SCOPE_NAMES: Final = {_SUBGROUP: "subgroup", _WORKGROUP: "workgroup", _DEVICE: "dispatch"}


class Team:
    """A workgroup, a patch or a draw. All times are on the run's clock, which ticks at each synchronization."""

    def __init__(self) -> None:
        self.met = 0  # At its last barrier.
        self.published = 0
        self.heard = 0


class Agent:
    """An invocation, as far as the order of memory accesses goes."""

    def __init__(self, number: int, subgroup: int, team: Team) -> None:
        self.number = number
        self.subgroup = subgroup
        self.team = team
        self.met = 0  # At its last subgroup barrier.
        self.fenced = 0
        self.published = 0
        self.heard = 0

    def distance(self, other: "Agent") -> int:
        if other.team is not self.team:
            return _DEVICE
        return _WORKGROUP if other.subgroup != self.subgroup else _SAME if other is self else _SUBGROUP

    def follows(self, other: "Agent", time: int) -> bool:
        """Whether what `other` did at that time happens before what this does now."""
        distance = self.distance(other)
        if distance == _DEVICE:
            return time < other.team.published and time < self.team.heard
        if distance == _SAME or time < self.team.met or (distance == _SUBGROUP and time < self.met):
            return True
        return time < other.published and time < self.heard

    def publish(self) -> None:
        self.published = self.fenced
        self.team.published = max(self.team.published, self.fenced)

    def listen(self, time: int) -> None:
        self.heard = self.team.heard = time


History = list[tuple[Agent, int]]  # The latest access, and the latest before it at each distance from that one.


class Shadow:
    """The accesses to one buffer or image, or to a workgroup's memory."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._writes: dict[int, History] = {}
        self._reads: dict[int, History] = {}
        self._atomic_writes: dict[int, History] = {}
        self._atomic_reads: dict[int, History] = {}
        # By whether an access writes and is atomic: its own history, and those that it conflicts with.
        self._kinds = {
            (False, False): (self._reads, [self._writes, self._atomic_writes]),
            (False, True): (self._atomic_reads, [self._writes]),
            (True, True): (self._atomic_writes, [self._writes, self._reads]),
            (True, False): (self._writes, [self._writes, self._reads, self._atomic_writes, self._atomic_reads]),
        }

    def access(self, agent: Agent, time: int, place: int, writes: bool, is_atomic: bool) -> Agent | None:
        """Notes an access, and returns whom it races with."""
        own, conflicting = self._kinds[writes, is_atomic]
        rival = None
        for histories in conflicting:
            if place in histories:
                for other, then in histories[place]:
                    if other is not agent and not agent.follows(other, then):
                        rival = other
        history = own.get(place)
        if history is None or own is self._writes:
            own[place] = [(agent, time)]
        elif history[0][0] is agent:
            history[0] = agent, time
        else:
            latest = {agent.distance(entry[0]): entry for entry in reversed(history)}
            latest[_SAME] = agent, time
            own[place] = [latest[distance] for distance in sorted(latest)]
        return rival
