// RUN(FROZEN): --freeze-spec-const
// RUN(OPEN): --fold-spec-const-op-composite
// RUN(FOLDED): --freeze-spec-const --fold-spec-const-op-composite
// COMPILE: -gVS
// EXECUTE
// Freezing leaves operations to the folder, and the folder leaves whatever can still be specialized.
#version 450
layout(local_size_x_id = 3) in;
layout(binding = 0) buffer Input { uint inputs[]; };
layout(binding = 1) buffer Output { uint outputs[]; };
layout(constant_id = 1) const uint COUNT = 37;
layout(constant_id = 2) const bool DOUBLES = true;
const uint LENGTH = DOUBLES ? COUNT * 2u : COUNT;
shared uint table[LENGTH];

// FROZEN-NOT: SpecId
// FROZEN: OpConstant %uint 37
// FROZEN: OpSpecConstantOp %uint IMul
// OPEN: OpSpecConstant %uint 37
// OPEN: OpSpecConstantOp %uint IMul
// FOLDED-NOT: OpSpecConstant
// FOLDED: OpTypeArray %uint %uint_74
// FOLDED-NOT: OpSpecConstant
void main() {
    for (uint i = 0; i < LENGTH; i++) table[i] = inputs[i] + COUNT;
    outputs[0] = table[inputs[0] % LENGTH] + gl_WorkGroupSize.x;
}
