"""The widest vectors that the processor has are used, whichever compiler built the core."""

from numpy._core._multiarray_umath import __cpu_features__

from quantize import _core


def test_avx2_is_chosen_exactly_where_numpy_finds_it():
    assert _core.vector_level() == ("avx2" if __cpu_features__.get("AVX2") else "portable")
