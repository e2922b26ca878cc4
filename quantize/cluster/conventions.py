"""scikit-learn's base classes, if it is installed. They bring `set_output` and metadata routing."""

from __future__ import annotations

from importlib.util import find_spec
from typing import TYPE_CHECKING

from quantize.errors import ArgumentError

if TYPE_CHECKING or not find_spec("sklearn"):

    class Estimator:
        pass

    _Unfitted = AttributeError
else:
    from sklearn.base import BaseEstimator, ClusterMixin, TransformerMixin
    from sklearn.exceptions import NotFittedError as _Unfitted

    class Estimator(TransformerMixin, ClusterMixin, BaseEstimator):
        pass


class NotFittedError(ArgumentError, _Unfitted):
    """A model was used before `fit`."""
