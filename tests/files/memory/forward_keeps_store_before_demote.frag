// RUN: --ssa-rewrite --redundancy-elimination --passes=forward-memory
// A helper invocation's store has no effect, so the second one does not overwrite the first.
#version 450
#extension GL_EXT_demote_to_helper_invocation : require
layout(binding = 0) buffer Block { uint word; };
void main() {
    word = 1u;  // CHECK:      OpStore {{%\w+}} %uint_1
    demote;     // CHECK-NEXT: OpDemoteToHelperInvocation
    word = 2u;
}
