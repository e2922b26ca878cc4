"""Each C++ header is complete in itself."""

import os
import platform
import subprocess
from pathlib import Path

import pytest

KERNELS = Path(__file__).resolve().parents[2] / "quantize" / "_kernels"
# Those in bindings/ are the parts of bindings.cpp. Each would take seconds, for nanobind's headers.
HEADERS = sorted(
    path.relative_to(KERNELS).as_posix() for path in KERNELS.rglob("*.hpp") if path.parent.name != "bindings"
)
VECTOR_HEADERS = [name for name in HEADERS if name.startswith("vector/")]
CASES = [(name, 0) for name in HEADERS]
if platform.machine() == "x86_64":
    CASES += [(name, 1) for name in VECTOR_HEADERS]


@pytest.mark.parametrize(("header", "avx2"), CASES)
def test_a_header_compiles_alone_and_may_be_included_twice(program, header, avx2):
    flags = ["-std=c++17", "-fsyntax-only", "-Werror", "-Wno-psabi", f"-DQUANTIZE_AVX2={avx2}"]
    result = subprocess.run(
        [program("c++"), *flags, f"-I{KERNELS}", "-xc++", "-"],
        input=f'#include "{header}"\n' * 2,
        env=os.environ | {"LD_PRELOAD": ""},  # a sanitizer would slow the compiler
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("header", sorted(set(VECTOR_HEADERS) - {"vector/all.hpp", "vector/level.hpp"}))
def test_nothing_but_a_headers_own_code_is_compiled_for_avx2(header):
    _, code = (
        (KERNELS / header).read_text().split("QUANTIZE_TARGET_PUSH\nnamespace quantize::QUANTIZE_LEVEL {")
    )
    assert "#include" not in code and code.endswith("QUANTIZE_TARGET_POP\n")
