"""Small programs that use a GPU: each is right only as long as its guards, barriers and decorations are respected."""

from collections.abc import Callable
from random import Random

from generated.gpu_values import KINDS, LESS, RELAXED, STAGES, Values

FLOAT_MODES = ["DenormPreserve", "DenormFlushToZero", "RoundingModeRTZ", "SignedZeroInfNanPreserve", "FloatControls2"]
WORKGROUP, SUBGROUP, DEVICE = 2, 3, 1


def generate_gpu(random: Random, statements: int) -> str:
    stage = random.choices(list(STAGES), [6, 1.5, 1.5, 1])[0]
    return Shader(random, stage).write(statements)


class Shader(Values):
    def __init__(self, random: Random, stage: str) -> None:
        super().__init__(random, stage)
        self.is_together = True  # Whether all invocations are here.
        self.depth = 0
        self.exits: tuple[str, ...] = ()  # Of the loop in hand, if lanes may take them on their own.
        self.has_blocks = stage == "GLCompute" and self.chance(0.1)  # Shared memory with an explicit layout.
        self.float_mode = random.choice(FLOAT_MODES) if self.chance(0.3) else ""

    def write(self, statements: int) -> str:
        self.set_modes()
        with self.function("%main", "void"):
            self.me = self.invocation()
            for kind in KINDS:
                self.variables[kind] = [self.local(kind, self.precision())]
                self.do("OpStore", self.variables[kind][0], self.number(kind))
            for _ in range(statements):
                self.statement()
            self.hand_on()
            self.do("OpReturn")
        return self.text(self.stage)

    def set_modes(self) -> None:
        own = {"GLCompute": "LocalSize 8 1 1", "Fragment": "OriginUpperLeft", "TessellationControl": "OutputVertices 4"}
        modes = [own[self.stage]] if self.stage in own else []
        if self.stage == "TessellationControl":
            self.need("Tessellation")
        if self.stage == "GLCompute":
            self.need("", "SPV_KHR_maximal_reconvergence")
            modes.append("MaximallyReconvergesKHR")
        if self.float_mode == "FloatControls2":
            self.need("FloatControls2", "SPV_KHR_float_controls2")
            self.modes.append(f"OpExecutionModeId %main FPFastMathDefault {self.type('float')} {self.uint(0)}")
            self.precise = ""
        elif self.float_mode:
            self.need(self.float_mode)
            modes.append(f"{self.float_mode} 32")
        self.modes += [f"OpExecutionMode %main {mode}" for mode in modes]

    def invocation(self) -> str:
        if self.stage != "Fragment":
            names = {"GLCompute": "LocalInvocationIndex", "Vertex": "VertexIndex"}
            return self.built_in(names.get(self.stage, "InvocationId"), "uint")
        place = self.built_in("FragCoord", "vec4")
        x, y = (
            self.value("ConvertFToU", "uint", self.value("CompositeExtract", "float", place, axis)) for axis in "01"
        )
        return self.value("IAdd", "uint", x, self.value("IMul", "uint", y, self.uint(4)))

    def hand_on(self) -> None:
        for binding, kind in enumerate(KINDS, 2):
            block = self.block_type(f"Results_{kind}", (self.array(kind, 0, 4), 0, ""))
            place = self.chain("StorageBuffer", kind, self.buffer(f"results_{kind}", binding, block), 0, self.me)
            self.do("OpStore", place, self.value("Load", kind, self.variables[kind][0]))
        if self.stage == "Vertex":
            position = self.variable("position", "Output", "vec4", "BuiltIn Position", "Invariant")
            parts = [self.formula(), self.value("Load", "float", self.variables["float"][0]), self.vector()]
            self.do("OpStore", position, self.value("CompositeConstruct", "vec4", *parts))

    def statement(self) -> None:
        choices: list[Callable[[], None]] = [self.plain, self.hazard, self.hazard, self.hazard, self.optional]
        choices += [self.volatile, self.owned, self.atomic, self.aliased, self.texture]
        choices += [lambda: self.assign("float", self.formula())] * (5 if self.float_mode or self.precise else 1)
        choices += [self.capped] * (3 if self.relaxes else 0)
        if self.depth < 2:
            choices += [self.branch, self.branch, self.repeat, self.repeat, self.repeat, self.call]
        if self.exits:
            choices += [self.leave] * 4
        if self.stage == "GLCompute":
            choices += [self.group, self.group, self.waterfall]
            choices += [self.exchange, self.exchange, self.per_subgroup] * self.is_together
        if self.stage == "TessellationControl":
            choices += [self.owned] * 3 + [self.exchange] * 3 * (self.depth == 0)
        if self.stage == "Fragment" and self.is_together:
            choices += [self.derivative] * 5
        self.random.choice(choices)()

    def nested(self, action: Callable[[], object], is_together: bool = False) -> Callable[[], None]:
        def arm() -> None:
            outer = self.is_together, self.known.copy(), self.exits
            self.is_together, self.depth = self.is_together and is_together, self.depth + 1
            action()
            (self.is_together, self.known, self.exits), self.depth = outer, self.depth - 1

        return arm

    def some(self) -> None:
        for _ in range(self.random.randint(1, 2)):
            self.statement()

    def guarded(self, guard: str, kind: str, compute: Callable[[], str]) -> None:
        """Computes a value only where the guard holds, in one of the ways that source code says so."""
        form = self.random.choice(["if", "if", "else", "and", "and", "loop", "break"])
        assign = self.nested(lambda: self.assign(kind, compute()))
        if form == "if":
            self.choose(guard, assign)
        elif form == "else":
            self.choose(guard, assign, self.nested(lambda: self.assign(kind, self.number(kind))))
        elif form == "and":
            known = self.known.copy()
            passes = self.both(guard, lambda: self.value(LESS[kind], "bool", compute(), self.number(kind)))
            self.known = known
            self.choose(passes, self.nested(self.atomic if self.chance(0.5) else self.plain))
        elif form == "loop":
            with self.loop(self.value("Select", "uint", guard, self.small(4), self.uint(0))):
                assign()
        else:
            with self.loop(self.setting()) as (_, merge, _):
                self.choose(self.value("LogicalNot", "bool", guard), lambda: self.jump(merge))
                assign()

    def plain(self) -> None:
        kind = self.random.choice(KINDS)
        self.assign(kind, self.expression(kind, 2))

    def branch(self) -> None:
        is_uniform = self.chance(0.4)
        arm = self.nested(self.some, is_uniform)
        self.choose(
            self.uniform_condition() if is_uniform else self.condition(), arm, arm if self.chance(0.4) else None
        )

    def repeat(self) -> None:
        is_uniform = self.chance(0.5)
        rounds = self.small(4)
        if is_uniform:
            rounds = self.uint(self.random.randint(1, 3)) if self.chance(0.4) else self.setting()
        with self.loop(rounds, self.random.choice(["None", "None", "Unroll", "DontUnroll"])) as (turn, *exits):

            def body() -> None:
                self.exits = () if is_uniform else tuple(exits)
                self.remember("uint", turn)
                self.some()

            self.nested(body, is_uniform)()

    def leave(self) -> None:
        target = self.random.choice(self.exits)
        self.choose(self.condition(), lambda: (self.nested(self.group_or_plain)(), self.jump(target)))

    def group_or_plain(self) -> None:
        (self.group if self.stage == "GLCompute" and self.chance(0.6) else self.plain)()

    def call(self) -> None:
        """A function that returns early."""
        kind, name = self.random.choice(KINDS), self.decorate(self.fresh("f"), self.precision())
        outer = self.me, self.variables, self.known, self.exits
        with self.function(name, kind, "uint", kind) as (self.me, given):
            self.variables, self.known, self.exits = {each: [] for each in KINDS}, [(kind, given)], ()
            for each in KINDS:
                self.variables[each].append(self.local(each, self.precision()))
                self.do("OpStore", self.variables[each][0], given if each == kind else self.number(each))

            def give_back() -> None:
                self.statement()
                self.do("OpReturnValue", self.value("Load", kind, self.variables[kind][0]))
                self.block = ""

            self.choose(self.condition(), self.nested(give_back))
            self.nested(give_back)()
        self.me, self.variables, self.known, self.exits = outer
        self.assign(kind, self.arithmetic("FunctionCall", kind, name, self.me, self.leaf(kind)))

    def hazard(self) -> None:
        """An instruction that is undefined on some inputs, behind a guard that keeps those away."""
        is_uniform, other = self.chance(0.4), self.leaf("uint")
        word, form = self.wild(is_uniform=is_uniform), self.random.choice([0, 1, 2, 2, 3, 4, 5, 6])
        if form == 0:
            number = self.value("Bitcast", "float", word)
            fits = self.value(
                "FOrdLessThan", "bool", self.value(".FAbs", "float", number), self.constant("float", 1000)
            )
            self.guarded(fits, "int", lambda: self.value("ConvertFToS", "int", number))
        elif form == 1:
            divisor, operation = self.small(2), self.random.choice(["UDiv", "UMod"])
            guard = self.value("INotEqual", "bool", divisor, self.uint(0))
            self.guarded(guard, "uint", lambda: self.value(operation, "uint", other, divisor))
        elif form == 2:
            shift = self.random.choice(["ShiftRightLogical", "ShiftLeftLogical", "BitFieldUExtract"])
            operands = [other, word, *[self.uint(1)] * (shift[0] == "B")]
            guard = self.value("ULessThan", "bool", word, self.uint(32))
            self.guarded(guard, "uint", lambda: self.value(shift, "uint", *operands))
        else:
            guard = self.value("ULessThan", "bool", word, self.uint(4))
            self.guarded(guard, "uint", self.indexer(form, word, other))

    def indexer(self, form: int, index: str, other: str) -> Callable[[], str]:
        members = [other, self.me, self.number("uint"), self.number("uint")]
        if form == 3:
            vector = self.value("CompositeConstruct", "uvec4", *members)
            return lambda: self.value("VectorExtractDynamic", "uint", vector, index)
        if form == 4:
            table = self.local(self.array("uint", 4))
            self.do("OpStore", table, self.value("CompositeConstruct", self.array("uint", 4), *members))
            return lambda: self.value("Load", "uint", self.chain("Function", "uint", table, index))
        storage, stride = ("Uniform", 16) if form == 5 else ("StorageBuffer", 4)
        block = self.block_type(f"Table{form}", (self.array("uint", 4, stride), 0, ""))
        source = self.buffer(f"table{form}", form, block, storage=storage)
        return lambda: self.value("Load", "uint", self.chain(storage, "uint", source, 0, index))

    def optional(self) -> None:
        """A descriptor that may be unbound where a setting says so."""
        binding, storage = 20 + len(self.interface), self.random.choice(["Uniform", "StorageBuffer", "UniformConstant"])
        if storage == "UniformConstant":
            source, at = self.buffer(f"optional{binding}", binding, "map", storage=storage), self.vector()
            self.guarded(self.uniform_condition(), "float", lambda: self.sample(self.value("Load", "map", source), at))
            return
        source = self.buffer(f"optional{binding}", binding, self.block_type("Tint", ("float", 0, "")), storage=storage)
        self.guarded(
            self.uniform_condition(),
            "float",
            lambda: self.value("Load", "float", self.chain(storage, "float", source, 0)),
        )

    def shared(self, name: str, pointee: str, *indices: str | int) -> str:
        """A pointer to a word that the workgroup or the patch shares."""
        if self.stage == "TessellationControl":
            place = [f"Location {int(name[-1])}", "Patch"] if pointee == "uint" else ["Location 4"]
            storage, variable = "Output", self.variable(name, "Output", pointee, *place)
        else:
            storage, variable = "Workgroup", self.variable(name, "Workgroup", pointee)
        return self.chain(storage, "uint", variable, *indices) if indices else variable

    def overlapping(self, name: str, index: str | int) -> str:
        """All blocks of shared memory are one, and the first zeroes them, even if nothing else names it."""
        self.need("WorkgroupMemoryExplicitLayoutKHR", "SPV_KHR_workgroup_memory_explicit_layout")
        block = self.block_type("Tile", (self.array("uint", 12, 4), 0, ""))
        self.variable("cleared", "Workgroup", block, "Aliased", initial=self.declare("nothing", "OpConstantNull %Tile"))
        return self.chain("Workgroup", "uint", self.variable(name, "Workgroup", block, "Aliased"), 0, index)

    def owned(self) -> None:
        """A word that only one invocation ever touches."""
        owner, in_buffer = self.random.randrange(3), self.stage in ("Vertex", "Fragment") or self.chance(0.2)

        def place() -> str:
            if in_buffer:
                block = self.block_type("Cells", (self.array("uint", 4, 4), 0, "Coherent"))
                return self.chain("StorageBuffer", "uint", self.buffer("cells", 7, block), 0, owner)
            if self.has_blocks:
                return self.overlapping(self.random.choice(["view", "other_view"]), 8 + owner)
            return self.shared(f"cell{owner}", "uint")

        leads = self.value("IEqual", "bool", self.me, self.uint(owner))
        if not self.has_blocks or self.chance(0.5):
            self.choose(leads, self.nested(lambda: self.do("OpStore", place(), self.leaf("uint"))))
        self.guarded(leads, "uint", lambda: self.value("Load", "uint", place()))

    def barrier(self) -> None:
        scope, semantics = (WORKGROUP, 0x108) if self.stage == "GLCompute" else (4, 0)
        self.do("OpControlBarrier", self.uint(WORKGROUP), self.uint(scope), self.uint(semantics))

    def exchange(self) -> None:
        def place(index: str) -> str:
            if self.has_blocks:
                return self.overlapping(self.random.choice(["view", "other_view"]), index)
            return self.shared("tile", self.array("uint", STAGES[self.stage]), index)

        self.do("OpStore", place(self.me), self.expression("uint"))
        self.barrier()
        neighbour = self.value("BitwiseXor", "uint", self.me, self.uint(self.random.randrange(STAGES[self.stage])))
        seen = self.remember("uint", self.value("Load", "uint", place(neighbour)))
        self.barrier()
        self.guarded(self.condition(), "uint", lambda: seen)

    def per_subgroup(self) -> None:
        """A loop with a barrier, and a test that is the same in a subgroup but not in the workgroup."""
        self.need("GroupNonUniform")
        wave = self.built_in("SubgroupId", "uint")
        leads = self.value("IEqual", "bool", wave, self.uint(0), decoration="Uniform" * self.chance(0.7))
        with self.loop(self.setting()):
            self.choose(leads, self.nested(self.atomic))
            self.barrier()

    def atomic(self) -> None:
        """The sum does not depend on the order."""
        total = self.buffer("total", 8, self.block_type("Total", ("uint", 0, "")))
        place = self.chain("StorageBuffer", "uint", total, 0)
        self.value("AtomicIAdd", "uint", place, self.uint(DEVICE), self.uint(0), self.leaf("uint"))

    def aliased(self) -> None:
        block = self.block_type("Scratch", (self.array("uint", 0, 4), 0, ""))
        places = [
            self.chain("StorageBuffer", "uint", self.buffer(name, 9, block, "Aliased"), 0, self.me) for name in "ab"
        ]
        for _ in range(2):
            self.do("OpStore", self.random.choice(places), self.leaf("uint"))
        self.assign("uint", self.value("Load", "uint", self.random.choice(places)))

    def volatile(self) -> None:
        forms = ["variable", "member", "operand"]
        form = self.random.choice(forms)
        block = self.block_type(f"Flags_{form}", *(("uint", at, "Volatile" * (form == "member")) for at in (0, 4)))
        flags = self.buffer(
            f"flags_{form}", 11 + forms.index(form), block, "Volatile" * (form == "variable"), "Coherent"
        )
        place, operands = self.chain("StorageBuffer", "uint", flags, 0), ["Volatile"] * (form == "operand")
        if self.chance(0.5):
            self.need("VariablePointersStorageBuffer")
            other = self.chain("StorageBuffer", "uint", flags, 1)
            place = self.value("Select", self.pointer("StorageBuffer", "uint"), self.condition(), place, other)

        def access() -> None:
            if self.chance(0.25):
                self.do("OpStore", place, self.number("uint"), *operands)
            elif (seen := self.value("Load", "uint", place, *operands)) and self.chance(0.8):
                self.assign("uint", seen)

        if self.chance(0.5):
            with self.loop(self.small(4)):
                self.nested(access)()
        else:
            access()
            self.choose(self.condition(), self.nested(access))

    def group_value(self) -> str:
        self.need("GroupNonUniformArithmetic GroupNonUniformBallot")
        scope, form = self.uint(SUBGROUP), self.random.randrange(4)
        if form == 0:
            return self.value("GroupNonUniformBroadcastFirst", "uint", scope, self.leaf("uint"))
        if form == 1:
            ballot = self.value("GroupNonUniformBallot", "uvec4", scope, self.condition())
            return self.value("CompositeExtract", "uint", ballot, "0")
        operand = self.me if self.chance(0.5) else self.leaf("uint")
        return self.value("GroupNonUniformIAdd", "uint", scope, "Reduce" if form == 2 else "InclusiveScan", operand)

    def group(self) -> None:
        if self.chance(0.5):
            value = self.remember("uint", self.group_value())
            self.guarded(self.condition(), "uint", lambda: value)
        else:
            self.guarded(self.condition(), "uint", self.group_value)

    def one_of_maps(self, index: str, decoration: str = "") -> str:
        maps = self.buffer("maps", 10, self.array(self.type("map")[1:], 4), storage="UniformConstant")
        place = self.chain("UniformConstant", "map", maps, index, decoration=decoration)
        return self.value("Load", "map", place, decoration=decoration)

    def sample(self, image: str, at: str) -> str:
        texel = self.value("ImageSampleExplicitLod", "vec4", image, at, "Lod", self.constant("float", 0.0))
        return self.value("CompositeExtract", "float", texel, "0")

    def texture(self) -> None:
        index, decoration = self.value("BitwiseAnd", "uint", self.setting(), self.uint(3)), ""
        if self.chance(0.6):
            self.need("ShaderNonUniform SampledImageArrayNonUniformIndexing")
            index, decoration = self.decorate(self.small(4), "NonUniform"), "NonUniform"
        at = self.vector()
        if self.chance(0.5):
            self.guarded(self.condition(), "float", lambda: self.sample(self.one_of_maps(index, decoration), at))
            return
        # In each arm the index is the same for all who take it.
        first, second = (
            self.nested(lambda own=own: self.assign("float", self.sample(self.one_of_maps(*own), at)))
            for own in ((index, decoration), (self.uint(self.random.randrange(4)),))
        )
        self.choose(self.condition(), first, second)

    def waterfall(self) -> None:
        self.need("GroupNonUniformBallot")
        mine, at = self.small(4), self.vector()
        with self.loop() as (_, merge, latch):
            turn = self.value("GroupNonUniformBroadcastFirst", "uint", self.uint(SUBGROUP), mine)
            take = self.nested(
                lambda: (self.assign("float", self.sample(self.one_of_maps(turn), at)), self.jump(merge))
            )
            if self.chance(0.5):
                self.choose(self.value("IEqual", "bool", turn, mine), take)
            else:
                self.choose(self.value("INotEqual", "bool", turn, mine), lambda: self.jump(latch))
                take()

    def derivative(self) -> None:
        if self.chance(0.5):
            slope = self.value(self.random.choice(["DPdx", "DPdy", "Fwidth"]), "float", self.expression("float"))
        else:
            texel = self.value("ImageSampleImplicitLod", "vec4", self.one_of_maps(self.uint(1)), self.vector())
            slope = self.value("CompositeExtract", "float", texel, "1")
        self.guarded(self.condition(), "float", lambda: slope)

    def capped(self) -> None:
        """A comparison in full precision picks a relaxed value."""
        kind = self.random.choice(KINDS)
        value, short = self.wild(kind), self.local(kind, RELAXED)
        limit = self.constant(kind, self.random.choice([5, 99]))
        self.choose(
            self.value(LESS[kind], "bool", value, limit),
            lambda: self.do("OpStore", short, value),
            lambda: self.do("OpStore", short, limit),
        )
        self.assign(kind, self.value("Load", kind, short, decoration=RELAXED * self.chance(0.5)))

    def formula(self) -> str:
        """Arithmetic that an optimizer is tempted to fold, or to replace by one instruction."""
        form, make = self.random.randrange(7), self.arithmetic
        x = self.wild("float") if self.float_mode.startswith("Denorm") else self.leaf("float")
        if form == 0:
            return make("FSub", "float", x, self.value(".Floor", "float", x))
        if form in (1, 2):
            gap = self.vector() if form == 1 else make("FSub", "vec2", self.vector(), self.vector())
            return self.value(".Sqrt", "float", make("Dot", "float", gap, gap))
        if form == 3:
            return make("FAdd", "float", make("FMul", "float", x, self.leaf("float")), self.leaf("float"))
        if form == 4:
            operation, neutral = self.random.choice([("FMul", 1.0), ("FSub", 0.0), ("FAdd", -0.0), ("FMul", -1.0)])
            return make(operation, "float", x, self.constant("float", neutral))
        if form == 5:
            return make(
                self.random.choice(["FAdd", "FMul"]), "float", self.constant("float", 0.1), self.number("float")
            )
        self.need("Float16")
        if self.float_mode == "RoundingModeRTZ" and "%narrow" not in self.globals:
            self.modes.append("OpExecutionMode %main RoundingModeRTZ 16")
        wide = self.declare("wide", f"OpSpecConstant %float {self.random.choice([65530, 0.3, 2051.5])}", "SpecId 0")
        return self.value("FConvert", "float", self.declare("narrow", f"OpSpecConstantOp %half FConvert {wide}"))
