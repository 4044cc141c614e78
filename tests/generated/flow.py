"""Random structured control flow, in shapes that no front end emits. `flow_text` spells it as assembly."""

from dataclasses import dataclass, field
from random import Random

VARIABLES = ["a", "b", "c"]
COUNTERS = ["i", "j", "k"]
OPERATIONS = ["IAdd", "IAdd", "ISub", "IMul", "BitwiseXor", "BitwiseAnd", "BitwiseOr"]

# An expression is a number, the name of a variable, or an operation followed by its operands.
Expression = int | str | tuple


@dataclass(eq=False)
class Block:
    statements: list[tuple] = field(default_factory=list)
    merge: "Block | None" = None
    continue_target: "Block | None" = None
    control: str = "None"
    ending: str = "Unreachable"
    tested: Expression | None = None
    successors: list["Block"] = field(default_factory=list)  # Those of a switch start with the default.

    def end(self, ending: str, tested: Expression | None = None, *successors: "Block") -> None:
        self.ending, self.tested, self.successors = ending, tested, list(successors)


@dataclass(frozen=True)
class Context:
    exits: tuple[Block, ...] = ()  # Where a break or a continue may go.
    loop_exits: tuple[Block, ...] = ()
    depth: int = 0
    may_return: bool = True


class Flow:
    """The blocks of one function, which may call those with lower numbers."""

    def __init__(self, random: Random, size: int, callees: int, may_kill: bool) -> None:
        self.random = random
        self.left = size
        self.callees = callees
        self.may_kill = may_kill
        self.blocks: list[Block] = []
        last = self.sequence(self.start(Block()), Context(), size)
        if callees:
            last.statements.append(("call", "a", callees - 1, self.value(), "b"))
        last.statements += [("emit", name) for name in VARIABLES if self.chance(0.6)]
        last.end("Return", self.value())
        if self.chance(0.5):
            self.drop_empty_blocks()

    def drop_empty_blocks(self) -> None:
        """Lets a loop header have several entries, or be a merge block, a continue target or a case."""
        for block in self.blocks[1:]:
            if block.statements or block.merge or block.ending != "Branch":
                continue
            heir = block.successors[0]
            is_forward = self.blocks.index(heir) > self.blocks.index(block)
            is_taken = any(heir in (each.merge, each.continue_target) for each in self.blocks)
            if is_forward and heir.continue_target and not is_taken:
                self.blocks.remove(block)
                for each in self.blocks:
                    each.successors = [heir if successor is block else successor for successor in each.successors]
                    each.merge = heir if each.merge is block else each.merge
                    each.continue_target = heir if each.continue_target is block else each.continue_target

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def start(self, block: Block) -> Block:
        self.blocks.append(block)
        return block

    def value(self) -> Expression:
        leaves = [*VARIABLES * 3, *COUNTERS[:2], "input", 0, 1, 2, 7]
        if self.chance(0.4):
            return self.random.choice(leaves)
        return self.random.choice(OPERATIONS), *self.random.choices(leaves, k=2)

    def condition(self) -> Expression:
        if self.chance(0.2):
            return self.random.choice(["true", "false"])
        if self.chance(0.3):
            return self.random.choice(["ULessThan", "IEqual", "SLessThan"]), self.value(), self.value()
        if self.chance(0.15):
            return (
                self.random.choice(["ULessThan", "IEqual"]),
                self.random.choice(COUNTERS[:2]),
                self.random.randrange(3),
            )
        masked = "BitwiseAnd", self.random.choice([*VARIABLES, "input", "i"]), self.random.choice([1, 2])
        return self.random.choice(["IEqual", "INotEqual"]), masked, 0

    def work(self, block: Block) -> None:
        for _ in range(self.random.choice([0, 0, 1, 1, 2])):
            first, second = self.random.sample(VARIABLES, 2)
            choices = [("set", first, self.value())] * 4 + [("swap", first, second), ("emit", self.value())]
            if self.callees:
                choices.append(("call", first, self.random.randrange(self.callees), self.value(), second))
            block.statements.append(self.random.choice(choices))

    def sequence(self, block: Block, context: Context, most: int = 2) -> Block:
        """Adds constructs after `block`, and returns the block that is left open."""
        self.work(block)
        for _ in range(self.random.randint(0, most) if context.depth else most):
            if self.left <= 0:
                break
            self.left -= 1
            shapes = [self.step] + [self.conditional_exit] * 2 * bool(context.exits)
            if context.depth < len(COUNTERS):
                shapes += [self.selection, self.selection, self.switch, self.loop, self.loop]
            block = self.random.choice(shapes)(block, context)
            self.work(block)
        return block

    def finish(self, block: Block, context: Context, target: Block) -> None:
        """Ends a part of a construct, which goes on at `target` unless it jumps."""
        if context.exits and self.chance(0.25):
            ways = self.random.choice(context.exits), self.random.choice([*context.exits, target])
            self.fork(block, *ways) if self.chance(0.5) else block.end("Branch", None, ways[0])
        elif context.may_return and self.chance(0.17):
            block.end("Kill") if self.may_kill and self.chance(0.4) else block.end("Return", self.value())
        else:
            block.end("Branch", None, target)

    def fork(self, block: Block, first: Block, second: Block) -> None:
        block.end("BranchConditional", self.condition(), *self.random.sample([first, second], 2))

    def step(self, block: Block, context: Context) -> Block:
        following = self.start(Block())
        if self.chance(0.3):
            self.fork(block, following, following)
        else:
            block.end("Branch", None, following)
        return following

    def conditional_exit(self, block: Block, context: Context) -> Block:
        self.fork(block, self.random.choice(context.exits), self.start(Block()))
        return self.blocks[-1]

    def selection(self, header: Block, context: Context) -> Block:
        header.merge = merge = Block()
        inner = Context(context.exits, context.loop_exits, context.depth + 1, context.may_return)
        arms = []
        for share in (0.9, 0.5):
            if self.chance(share):
                arms.append(self.start(Block()))
                last = self.sequence(arms[-1], inner)
                while self.chance(0.2):  # An arm may leave its own `if` early.
                    self.fork(last, merge, self.start(Block()))
                    last = self.sequence(self.blocks[-1], inner, 1)
                self.finish(last, inner, merge)
            else:
                arms.append(self.random.choice([merge, merge, merge, *context.exits, *arms * 2]))
        self.fork(header, *arms)
        return self.start(merge)

    def switch(self, header: Block, context: Context) -> Block:
        header.merge = merge = Block()
        inner = Context((merge, *context.loop_exits), context.loop_exits, context.depth + 1, context.may_return)
        cases = [Block() for _ in range(self.random.choice([1, 1, 2, 3]))]
        for case, following in zip(cases, [*cases[1:], merge]):
            self.finish(self.sequence(self.start(case), inner), inner, following if self.chance(0.3) else merge)
        targets = [case for case in cases for _ in range(self.random.choice([1, 1, 1, 2]))]
        if self.chance(0.4):
            targets.insert(self.random.choice([0, len(targets)]), merge)
        selector = self.random.randrange(3) if self.chance(0.25) else ("BitwiseAnd", self.value(), 3)
        header.end("Switch", selector, *targets)
        return self.start(merge)

    def loop(self, before: Block, context: Context) -> Block:
        counter = COUNTERS[context.depth]
        header, latch, merge = self.start(Block()), Block(), Block()
        # Every counter is 0 outside its loops.
        merge.statements += [("set", "c", counter)] * self.chance(0.3) + [("set", counter, 0)]
        before.statements += [("set", counter, 0)] * self.chance(0.4)
        before.end("Branch", None, header)
        header.merge, header.continue_target = merge, latch
        header.control = self.random.choice(["None", "None", "Unroll", "Unroll", "DontUnroll"])
        bound = self.random.randint(0, 3) if self.chance(0.7) else ("BitwiseAnd", "input", 3)
        goes_on, increment = ("ULessThan", counter, bound), ("set", counter, ("IAdd", counter, 1))
        self.work(header)
        tested_at = self.random.choice(["header", "body", "latch", "latch", "single"])
        if tested_at == "single":
            header.continue_target = header
            header.statements.append(increment)
            self.leave_unless(header, goes_on, header, merge)
            return self.start(merge)
        if tested_at == "latch" and self.chance(0.15):
            header.end("Branch", None, latch)
        else:
            inner = Context((merge, latch), (merge, latch), context.depth + 1, context.may_return)
            self.loop_body(header, inner, tested_at, goes_on)
        self.start(latch)
        if self.chance(0.4):
            latch = self.sequence(latch, Context(depth=context.depth + 1, may_return=False), 1)
        latch.statements.append(increment)
        if tested_at == "latch":
            self.leave_unless(latch, goes_on, header, merge)
        elif self.chance(0.2):
            self.fork(latch, header, merge)
        else:
            latch.end("Branch", None, header)
        return self.start(merge)

    def loop_body(self, header: Block, inner: Context, tested_at: str, goes_on: Expression) -> None:
        merge, latch = inner.exits
        body = self.start(Block())
        if tested_at == "header":
            self.leave_unless(header, goes_on, body, merge)
        elif tested_at == "latch" and self.chance(0.4):
            self.fork(header, body, self.random.choice([merge, latch, body]))
        else:
            header.end("Branch", None, body)
        if tested_at == "body":
            self.work(body)
            self.leave_unless(body, goes_on, self.start(Block()), merge)
        self.finish(self.sequence(self.blocks[-1], inner), inner, latch)

    def leave_unless(self, block: Block, goes_on: Expression, inside: Block, merge: Block) -> None:
        if self.chance(0.7):
            block.end("BranchConditional", goes_on, inside, merge)
        else:
            block.end("BranchConditional", ("UGreaterThanEqual", *goes_on[1:]), merge, inside)
