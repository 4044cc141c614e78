// RUN: -O
// Only the wrapper's store is left, which has no scope. The records still stand in their inlined copies.
// COMPILE: -gVS -S frag
// PROMISES
float half_of(float whole) {
    return whole * 0.5;
}

float main() : SV_Target {
    float two = half_of(4.0);
    return two;
}
