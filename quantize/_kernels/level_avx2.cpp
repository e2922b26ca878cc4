// The same kernels on 256-bit vectors, for processors that turn out to have AVX2.
#include "kernels.hpp"

#if defined(__x86_64__)
#define QUANTIZE_AVX2 1
#include <cpuid.h>

#include "vector/all.hpp"

// Not __builtin_cpu_supports, which always says no in a build by Zig, as the wheels are.
static bool has_avx2() {
    unsigned a, b, c, d;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !(c & bit_OSXSAVE)) return false;
    __asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    const bool system_saves_wide_registers = (a & 6) == 6;
    return system_saves_wide_registers && __get_cpuid_count(7, 0, &a, &b, &c, &d) && (b & bit_AVX2);
}

const quantize::Kernels* quantize::avx2_kernels() { return has_avx2() ? &avx2::KERNELS : nullptr; }
#else
const quantize::Kernels* quantize::avx2_kernels() { return nullptr; }
#endif
