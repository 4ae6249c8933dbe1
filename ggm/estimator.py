"""The network as a scikit-learn estimator."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.covariance import log_likelihood
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from ggm.analysis.api import fit_network
from ggm.analysis.combined import GaussianAnalysis


class GaussianGraphicalModel(BaseEstimator):
    """`fit_network` for pipelines and parameter searches; the parameters are its options.

    After `fit`, `network_` is the full result, and `location_`, `covariance_`, `precision_`,
    `partial_correlations_`, `edges_` and `graph_` are read from it. Every column is used.
    """

    def __init__(
        self,
        *,
        method: str = "auto",
        penalty: str | float = "ebic",
        gamma: float = 0.5,
        solver: str = "native",
        correlation: str = "auto",
        missing: str = "auto",
        test: str = "auto",
        correction: str = "bh",
        level: float = 0.05,
        keep: str = "tested",
        min_weight: float = 0.0,
        negligible: float = 0.1,
        real_values: Any = None,
        seed: int = 0,
    ) -> None:
        self.method = method
        self.penalty = penalty
        self.gamma = gamma
        self.solver = solver
        self.correlation = correlation
        self.missing = missing
        self.test = test
        self.correction = correction
        self.level = level
        self.keep = keep
        self.min_weight = min_weight
        self.negligible = negligible
        self.real_values = real_values
        self.seed = seed

    def fit(self, X: Any, y: None = None) -> "GaussianGraphicalModel":
        """Fit the network to the rows of `X`."""
        values = self._validated(X, reset=True, ensure_min_samples=2, ensure_min_features=2)
        data = X if hasattr(self, "feature_names_in_") else values
        # Naming every column turns the dropping of one into a refusal, so shapes always match.
        columns = list(getattr(self, "feature_names_in_", range(values.shape[1])))
        self.network_ = network = fit_network(
            data, columns=columns, transform="none", **self.get_params()
        )
        assert isinstance(network, GaussianAnalysis)
        self.location_ = np.nanmean(values, axis=0)
        # Where scores have variance 1, lend them the data's units.
        scale = network.fit.correlation.scale
        if network.settings.correlation not in ("pearson", "student"):
            scale = np.nanstd(values, axis=0, ddof=1)
        self.precision_ = network.fit.precision.matrix / np.outer(scale, scale)
        self.covariance_ = np.linalg.inv(self.precision_)
        self.partial_correlations_ = network.partial_correlations.to_numpy()
        self.edges_ = network.edges
        self.graph_ = network.graph
        return self

    def score(self, X: Any, y: None = None) -> float:
        """The mean Gaussian log-likelihood of the rows of `X`, each on the cells that it has."""
        check_is_fitted(self)
        centred = self._validated(X, reset=False) - self.location_
        patterns, pattern = np.unique(~np.isnan(centred), axis=0, return_inverse=True)
        total = 0.0
        for index, seen in enumerate(patterns):
            rows = centred[pattern == index][:, seen]
            precision = np.linalg.inv(self.covariance_[np.ix_(seen, seen)])
            total += len(rows) * log_likelihood(rows.T @ rows / len(rows), precision)
        return total / len(centred)

    def _validated(self, X: Any, **checks: Any) -> np.ndarray:
        values: np.ndarray = validate_data(
            self, X, dtype=np.float64, ensure_all_finite="allow-nan", **checks
        )
        return values

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
