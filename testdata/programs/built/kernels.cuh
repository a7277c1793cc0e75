__device__ inline float successor(float value) { return value + 1; }
