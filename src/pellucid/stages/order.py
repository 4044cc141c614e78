"""The stages of a graphics pipeline, and the order in which they feed one another."""

from pellucid.editing.editor import Editor
from pellucid.errors import UsageError
from pellucid.ir.module import EntryPoint, Module
from pellucid.spirv.enums import ExecutionModel

VERTEX, CONTROL, EVALUATION = "vertex", "tessellation control", "tessellation evaluation"
GEOMETRY, TASK, MESH, FRAGMENT = "geometry", "task", "mesh", "fragment"
KINDS = {
    ExecutionModel.VERTEX: VERTEX,
    ExecutionModel.TESSELLATION_CONTROL: CONTROL,
    ExecutionModel.TESSELLATION_EVALUATION: EVALUATION,
    ExecutionModel.GEOMETRY: GEOMETRY,
    ExecutionModel.TASK_EXT: TASK,
    ExecutionModel.TASK_NV: TASK,
    ExecutionModel.MESH_EXT: MESH,
    ExecutionModel.MESH_NV: MESH,
    ExecutionModel.FRAGMENT: FRAGMENT,
}
_MAY_FEED = {
    VERTEX: [CONTROL, GEOMETRY, FRAGMENT],
    CONTROL: [EVALUATION],
    EVALUATION: [GEOMETRY, FRAGMENT],
    GEOMETRY: [FRAGMENT],
    TASK: [MESH],
    MESH: [FRAGMENT],
    FRAGMENT: [],
}


class Stage:
    def __init__(self, name: str, editor: Editor, entry: EntryPoint) -> None:
        self.name = name  # Of its file.
        self.editor = editor
        self.entry = entry
        self.kind = KINDS[entry.model]

    @property
    def shares_outputs(self) -> bool:
        """Whether its invocations write one array of vertices together."""
        return self.kind in (CONTROL, MESH)


def stages_in_order(names: list[str], editors: list[Editor]) -> list[Stage]:
    entries = entries_in_order(names, [editor.module for editor in editors])
    return [Stage(names[index], editors[index], entry) for index, entry in entries]


def entries_in_order(names: list[str], modules: list[Module]) -> list[tuple[int, EntryPoint]]:
    """With the index of each one's module. Each entry point is a stage, so one module may hold several."""
    entries: list[tuple[int, EntryPoint]] = []
    for index, (name, module) in enumerate(zip(names, modules)):
        if not module.entry_points:
            raise UsageError(f"{name} has no entry point", advice="Nothing was written.")
        for entry in module.entry_points:
            if entry.model not in KINDS:
                advice = "Nothing was written. Compute and ray tracing shaders are taken one at a time."
                raise UsageError(f"`{entry.name}` in {name} is no stage of a graphics pipeline", advice=advice)
            entries.append((index, entry))
    entries.sort(key=lambda each: list(_MAY_FEED).index(KINDS[each[1].model]))
    if len(entries) < 2:
        raise UsageError("a pipeline needs at least two stages", advice="pellucid-opt optimizes one alone.")
    for (one, first), (two, second) in zip(entries, entries[1:]):
        kind, next_kind = KINDS[first.model], KINDS[second.model]
        if kind == next_kind:
            cause = f"there are two {kind} stages: `{first.name}` in {names[one]}, and `{second.name}` in {names[two]}"
            raise UsageError(cause, advice="Nothing was written.")
        if next_kind not in _MAY_FEED[kind]:
            cause = f"the {kind} stage in {names[one]} cannot feed the {next_kind} stage in {names[two]}"
            raise UsageError(cause, advice="Nothing was written. Name every stage that lies between them.")
    return entries
