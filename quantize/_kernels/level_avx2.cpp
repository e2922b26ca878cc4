// The same kernels on 256-bit vectors, for processors that turn out to have AVX2.
#include "kernels.hpp"

#if defined(__x86_64__)
#define QUANTIZE_AVX2 1
#include "vector/all.hpp"

const quantize::Kernels* quantize::avx2_kernels() { return __builtin_cpu_supports("avx2") ? &avx2::KERNELS : nullptr; }
#else
const quantize::Kernels* quantize::avx2_kernels() { return nullptr; }
#endif
