cmake_minimum_required(VERSION 3.18...3.31)
project(quantize LANGUAGES NONE)

include(CheckLanguage)
check_language(CXX)
if(NOT CMAKE_CXX_COMPILER)
  message(FATAL_ERROR "quantize needs a C++ compiler: install g++ or clang.")
endif()
enable_language(CXX)

if(MSVC AND NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "quantize needs GCC or Clang: its kernels use their vector extensions.")
endif()

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
option(QUANTIZE_WERROR "Treat warnings as errors" OFF)
option(QUANTIZE_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

# Apart from the bindings, so that the wheels for different Pythons share them.
add_library(kernels OBJECT
  collapse.cpp count.cpp split.cpp ward.cpp steady.cpp layers.cpp coding.cpp filters.cpp refit.cpp vp8l.cpp
  short_matches.cpp
  level_portable.cpp level_avx2.cpp)
set_target_properties(kernels PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
target_compile_options(kernels PRIVATE -fno-stack-protector)  # as nanobind does for the bindings

# STABLE_ABI takes effect only in the wheels of scripts/wheels.
nanobind_add_module(_core STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS bindings.cpp)
target_link_libraries(_core PRIVATE kernels)

# A fused multiply-add rounds differently, and every CPU must give the same bytes.
target_compile_options(kernels PUBLIC -Wall -Wextra -Wshadow -ffp-contract=off -fno-math-errno -fno-trapping-math -Wno-psabi)
if(QUANTIZE_WERROR)
  target_compile_options(kernels PUBLIC -Werror)
endif()
if(QUANTIZE_SANITIZE)
  target_compile_options(kernels PUBLIC -O1 -g1 -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  target_link_options(_core PRIVATE -fsanitize=address,undefined)
endif()

install(TARGETS _core LIBRARY DESTINATION quantize)

# nanobind is linked in, and its licence asks to be passed on.
file(GLOB notice ${NB_DIR}-*.dist-info/licenses/LICENSE)
install(FILES ${notice} DESTINATION ${SKBUILD_METADATA_DIR}/licenses/nanobind)
