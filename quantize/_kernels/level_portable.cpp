// The vector kernels on 128-bit vectors, which every target has: SSE2, NEON.
#include "kernels.hpp"

#define QUANTIZE_AVX2 0
#include "vector/all.hpp"

const quantize::Kernels* quantize::portable_kernels() { return &portable::KERNELS; }
