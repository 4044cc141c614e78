"""Whatever refers to itself is refused, or optimized in finite time."""

import pytest

import pellucid
from fuzz.extremes import inlined_scopes, nested_loops, shader
from pellucid.errors import InvalidModuleError
from support.tools import assemble, validate

UNREACHABLE = "OpBranch %end\n%dead = OpLabel\n{}\nOpBranch %end\n%end = OpLabel"
SIDE_ENTRY = """
OpSelectionMerge %second None
OpBranchConditional %flag %inner %second
%second = OpLabel
OpSelectionMerge %end None
OpBranchConditional %flag %inner %end
%inner = OpLabel
OpBranch %end
%end = OpLabel"""
IMAGE = "%image = OpTypeImage %uint 2D 0 0 0 1 Unknown\n%pair = OpTypeVector %uint 2\n%some = OpUndef %image"
SHUFFLE = "%a = OpCompositeConstruct %pair %x %x\n%b = OpVectorShuffle %pair %a %some 0 1"
LOOPS = nested_loops(2)
SCOPES = inlined_scopes(2)
INVALID = {
    "copy": (shader(UNREACHABLE.format("%a = OpCopyObject %pointer %a\nOpStore %a %x")), "before it is defined"),
    "specialization constant": (shader("", "%a = OpSpecConstantOp %uint IAdd %a %a"), "before it is defined"),
    "constant before its type": (
        shader("", "%a = OpConstantNull %t\n%t = OpTypeVector %uint 2"),
        "before it is declared",
    ),
    "rewrites of a shuffled image": (shader(SHUFFLE, IMAGE), "OpVectorShuffle"),
    "own parent": (SCOPES.replace("%c1 %c1 %block0", "%c1 %c1 %block1"), "a scope that lies inside itself"),
    "each other's parent": (SCOPES.replace("%c1 %c1 %unit", "%c1 %c1 %block2"), "a scope that lies inside itself"),
    "side entry": (shader(SIDE_ENTRY), "which is inside the construct of"),
    "back edge to a body": (LOOPS.replace("OpBranch %k2", "OpBranch %b1"), "which is not the header of its loop"),
}


@pytest.mark.parametrize("name", INVALID)
def test_an_invalid_cycle_is_refused(name: str) -> None:
    text, cause = INVALID[name]
    with pytest.raises(InvalidModuleError, match=cause):
        pellucid.optimize(assemble(text))


@pytest.mark.parametrize("flag", ["-O", "-Os", "-Og", "--legalize-hlsl", "--ssa-rewrite", "--simplify-instructions"])
@pytest.mark.parametrize(
    "cycle",
    [
        "%a = OpPhi %uint %a %dead\n%b = OpCopyObject %uint %a",
        "%a = OpPhi %uint %b %dead\n%b = OpCopyObject %uint %a",
        "%a = OpPhi %uint %b %dead\n%b = OpPhi %uint %a %dead",
        "%a = OpPhi %uint %b %dead\n%b = OpIAdd %uint %a %c1",
        "%a = OpPhi %uint %b %dead\n%b = OpLoad %uint %local\nOpStore %local %a",
    ],
)
def test_a_phi_may_feed_itself_in_unreachable_code(cycle: str, flag: str) -> None:
    code = f"{cycle}\nOpStore %local %b\nOpLoopMerge %exit %dead None\nOpBranchConditional %flag %dead %exit"
    body = f"""
OpBranch %end
%dead = OpLabel
{code}
%exit = OpLabel
OpBranch %end
%end = OpLabel
%y = OpPhi %uint %x %entry %b %exit
OpStore %out %y"""
    module = assemble(shader(body, variables="%local = OpVariable %pointer Function"))
    validate(module)
    validate(pellucid.optimize(module, flag))
