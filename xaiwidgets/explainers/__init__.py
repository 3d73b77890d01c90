"""The built-in explanation methods, for when their defaults do not suit."""

from ._image_lime import ImageLIME
from ._integrated_gradients import IntegratedGradients
from ._lime import LIME
from ._shap import SHAP
from ._smoothgrad import SmoothGrad

__all__ = ["LIME", "SHAP", "ImageLIME", "IntegratedGradients", "SmoothGrad"]
