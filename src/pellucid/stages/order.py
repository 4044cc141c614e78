"""The stages of a graphics pipeline, and the order in which they feed one another."""

from pellucid.editing.editor import Editor
from pellucid.errors import UsageError
from pellucid.ir.module import EntryPoint
from pellucid.spirv.enums import ExecutionModel

VERTEX, CONTROL, EVALUATION = "vertex", "tessellation control", "tessellation evaluation"
GEOMETRY, TASK, MESH, FRAGMENT = "geometry", "task", "mesh", "fragment"
_KINDS = {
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
        self.kind = _KINDS[entry.model]

    @property
    def shares_outputs(self) -> bool:
        """Whether its invocations write one array of vertices together."""
        return self.kind in (CONTROL, MESH)


def stages_in_order(names: list[str], editors: list[Editor]) -> list[Stage]:
    """Each entry point is a stage, so one module may hold several."""
    stages: list[Stage] = []
    for name, editor in zip(names, editors):
        if not editor.module.entry_points:
            raise UsageError(f"{name} has no entry point", advice="Nothing was written.")
        for entry in editor.module.entry_points:
            if entry.model not in _KINDS:
                advice = "Nothing was written. Optimize compute and ray tracing shaders with pellucid-opt."
                raise UsageError(f"`{entry.name}` in {name} is no stage of a graphics pipeline", advice=advice)
            stages.append(Stage(name, editor, entry))
    stages.sort(key=lambda stage: list(_MAY_FEED).index(stage.kind))
    if len(stages) < 2:
        raise UsageError("a pipeline needs at least two stages", advice="pellucid-opt optimizes one alone.")
    for first, second in zip(stages, stages[1:]):
        if first.kind == second.kind:
            cause = f"there are two {first.kind} stages: `{first.entry.name}` in {first.name}"
            raise UsageError(f"{cause}, and `{second.entry.name}` in {second.name}", advice="Nothing was written.")
        if second.kind not in _MAY_FEED[first.kind]:
            cause = f"the {first.kind} stage in {first.name} cannot feed the {second.kind} stage in {second.name}"
            raise UsageError(cause, advice="Nothing was written. Name every stage that lies between them.")
    return stages
