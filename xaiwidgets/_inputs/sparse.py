"""Sparse matrices, whose absent entries are zeros to most models and missing values to XGBoost."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from .._runtime.limits import require_room


class Sparsity(NamedTuple):
    container: type | None = None  # the class that the model gets, or None for a dense array
    absent: float = 0.0

    def expanded(self, matrix: Any) -> NDArray[Any]:
        require_room(*matrix.shape)
        dense: NDArray[Any] = matrix.toarray()
        if self.absent == 0:
            return dense
        dense = dense if dense.dtype.kind == "f" else dense.astype(np.float64)
        stored = np.zeros(dense.shape, dtype=bool)
        stored[matrix.tocoo().coords] = True
        dense[~stored] = self.absent
        return dense

    def packed(self, dense: NDArray[Any]) -> Any:
        if self.container is None:
            return dense
        stored = dense != 0 if self.absent == 0 else ~np.isnan(dense)
        return self.container(with_entries(dense, stored))


def with_entries(dense: NDArray[Any], stored: NDArray[np.bool_]) -> Any:
    """Return a CSR array that stores just these entries, even where they are zero."""
    pattern = csr_array(stored)
    return csr_array((dense[stored], pattern.indices, pattern.indptr), shape=dense.shape)
