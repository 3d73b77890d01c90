"""The built-in explanation methods, for when their defaults do not suit, and the base of yours."""

from ._base import Explainer
from ._gradcam import GradCAM
from ._integrated_gradients import IntegratedGradients
from ._lime.images import ImageLIME
from ._lime.tabular import LIME
from ._occlusion import Occlusion
from ._row_model import RowModel
from ._shap import SHAP
from ._smoothgrad import SmoothGrad

__all__ = [
    "LIME",
    "SHAP",
    "Explainer",
    "GradCAM",
    "ImageLIME",
    "IntegratedGradients",
    "Occlusion",
    "RowModel",
    "SmoothGrad",
]
