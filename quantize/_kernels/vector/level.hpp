// The headers in this folder are compiled once for each vector level, each time into that level's namespace.
//
// A header puts its functions between QUANTIZE_TARGET_PUSH and QUANTIZE_TARGET_POP, and its includes before them.
// An inline function from elsewhere would otherwise be compiled for AVX2, and the linker could choose that
// copy for every processor.
#pragma once

#ifndef QUANTIZE_AVX2
#define QUANTIZE_AVX2 0
#endif

#if QUANTIZE_AVX2
#include <immintrin.h>

#define QUANTIZE_LEVEL avx2
#if defined(__clang__)
#define QUANTIZE_TARGET_PUSH _Pragma("clang attribute push(__attribute__((target(\"avx2\"))), apply_to = function)")
#define QUANTIZE_TARGET_POP _Pragma("clang attribute pop")
#else
#define QUANTIZE_TARGET_PUSH _Pragma("GCC push_options") _Pragma("GCC target(\"avx2\")")
#define QUANTIZE_TARGET_POP _Pragma("GCC pop_options")
#endif

#else
#define QUANTIZE_LEVEL portable
#define QUANTIZE_TARGET_PUSH
#define QUANTIZE_TARGET_POP
#endif
