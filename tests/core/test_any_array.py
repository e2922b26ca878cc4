"""No shape, stride or dtype may crash the process: each gives a result or our own error."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import quantize

DTYPES = st.sampled_from(
    ["u1", "u1", "u1", "<u2", ">u2", "?", "f2", "f4", "f8", ">f8", "i1", "i8", "c8", "U2", "M8[s]"]
)
VIEWS = st.sampled_from(
    [
        lambda a: a,
        lambda a: a[::-1],
        lambda a: a[::2],
        lambda a: a[..., ::-1],
        lambda a: a.T,
        np.asfortranarray,
        lambda a: np.broadcast_to(a[:1], a.shape) if len(a) else a,
        lambda a: np.frombuffer(b"x" + a.tobytes(), a.dtype, offset=1).reshape(a.shape),
    ]
)
PICTURES = st.tuples(st.integers(0, 12), st.integers(0, 12), st.integers(1, 5))


def any_array(shapes):
    return st.builds(lambda array, view: view(array), arrays.arrays(DTYPES, shapes), VIEWS)


def outcome(function, array):
    try:
        return function(array)
    except quantize.QuantizeError:
        return None


@settings(max_examples=300)
@given(any_array(PICTURES | arrays.array_shapes(max_dims=5, max_side=4)), st.sampled_from([1, 2, 5, 256]))
def test_an_image_of_any_layout_equals_its_contiguous_copy(array, colors):
    def run(pixels):
        return quantize.convert(pixels, colors=colors).data, quantize.extract_palette(pixels, colors=3).colors

    assert outcome(run, array) == outcome(run, np.array(array, order="C"))
    if array.dtype == np.uint8 and array.ndim == 3 and array.size and array.shape[2] in (1, 3):
        assert outcome(run, array) is not None


@settings(max_examples=300)
@given(
    any_array(arrays.array_shapes(min_side=0, max_side=9)),
    st.sampled_from(["euclidean", "manhattan", "cosine"]),
)
def test_a_table_of_any_layout_gives_finite_centres_or_an_error(array, metric):
    model = outcome(quantize.KMeans(2, metric=metric).fit, array)
    assert model is None or np.isfinite(model.cluster_centers_).all()
    if (
        array.dtype == np.uint8
        and array.ndim == 2
        and metric != "cosine"
        and len(np.unique(array, axis=0)) > 1
    ):
        assert model is not None
