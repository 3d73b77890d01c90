"""Each built-in explainer beside its library, both set to do the same work."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import captum.attr
import numpy as np
import shap
import torch
from lime.lime_tabular import LimeTabularExplainer

import xaiwidgets as xw
from xaiwidgets.explainers import LIME, SHAP, IntegratedGradients, SmoothGrad

from .timing import race

# lime and KernelExplainer loop over rows, so they are timed on this many and scaled up.
LOOPED_ROWS = 15
METHODS = ["IG", "SmoothGrad", "LIME", "SHAP"]


@dataclass
class Match:
    model: Any
    X: np.ndarray

    def ours(self, method: str) -> Callable[[], object]:
        """The whole `evaluate` call, with its checks and its copy of the model."""
        explainer = {
            "IG": IntegratedGradients(steps=50),
            "SmoothGrad": SmoothGrad(samples=50, sigma=0.25),
            "LIME": LIME(samples=5000),
            "SHAP": SHAP(background=self.X[-20:], samples=self._coalitions),
        }[method]
        return partial(xw.evaluate, self.model, self.X, [explainer], cache=False, progress=False)

    def seconds(self, method: str) -> tuple[float, float]:
        """Return the library's time and ours."""
        if method in ("IG", "SmoothGrad"):
            *theirs, ours = race(*self._captum_runs(method), self.ours(method))
            return min(theirs), ours
        flat = self.X.reshape(len(self.X), -1)
        rows = flat[:LOOPED_ROWS]
        run = (self._lime if method == "LIME" else self.kernel_shap)(
            flat, self._targets()[: len(rows)]
        )
        looped, ours = race(partial(run, rows), self.ours(method))
        return looped * len(flat) / len(rows), ours

    def predict(self, flat: np.ndarray) -> np.ndarray:
        rows = flat.reshape(-1, *self.X.shape[1:])
        if not isinstance(self.model, torch.nn.Module):
            return self.model.predict_proba(rows)
        with torch.no_grad():
            # In parts, which is faster for a convolution than one huge batch.
            parts = torch.as_tensor(rows, dtype=torch.float32).split(
                256 if rows.ndim > 3 else 2**14
            )
            return torch.cat([self.model(part) for part in parts]).numpy()

    @property
    def _coalitions(self) -> int:
        """KernelExplainer's default. Both sides stop at all of them, if that is fewer."""
        return 2048 + 2 * self.X[0].size

    def _targets(self) -> np.ndarray:
        outputs = self.predict(self.X)
        return outputs.argmax(axis=1) if outputs.shape[1] > 2 else np.ones(len(outputs), int)

    def _captum_runs(self, method: str) -> list[Callable[[], object]]:
        """captum gets the better of two batch sizes."""
        rows = torch.tensor(self.X, dtype=torch.float32, requires_grad=True)
        targets = torch.tensor(self._targets())
        if method == "IG":
            ig = captum.attr.IntegratedGradients(self.model).attribute
            run = partial(ig, rows, target=targets, n_steps=50)
            return [run, partial(run, internal_batch_size=5 * len(rows))]
        tunnel = captum.attr.NoiseTunnel(captum.attr.Saliency(self.model)).attribute
        sigma = 0.25 * float(self.X.std())
        run = partial(tunnel, rows, target=targets, nt_samples=50, stdevs=sigma, abs=False)
        return [run, partial(run, nt_samples_batch_size=5)]

    def _lime(self, flat: np.ndarray, targets: np.ndarray) -> Callable[[np.ndarray], object]:
        explainer = LimeTabularExplainer(
            flat, discretize_continuous=False, sample_around_instance=True, feature_selection="none"
        )
        explain = partial(explainer.explain_instance, num_features=flat.shape[1], num_samples=5000)
        return lambda rows: [
            explain(row, self.predict, labels=[target])
            for row, target in zip(rows, targets, strict=True)
        ]

    def kernel_shap(self, flat: np.ndarray, targets: np.ndarray) -> Callable[[np.ndarray], object]:
        # One explainer a class, so that it too solves for one output alone.
        explainers = {
            target: shap.KernelExplainer(lambda Z, k=target: self.predict(Z)[:, k], flat[-20:])
            for target in set(targets)
        }
        return lambda rows: [
            explainers[target].shap_values(
                row, nsamples=self._coalitions, l1_reg=False, silent=True
            )
            for row, target in zip(rows, targets, strict=True)
        ]
