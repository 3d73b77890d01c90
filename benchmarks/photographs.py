"""Eight photographs to a verdict, through pretrained networks. Each runs in its own process."""

import time
import warnings

import numpy as np
from skimage import data, transform

from .other_models import model_clock
from .scale import peak_gigabytes
from .timing import duration, header, in_new_process, row

MODELS = ["microsoft/resnet-50", "google/vit-base-patch16-224"]


def photographs() -> list[np.ndarray]:
    left, *_ = data.stereo_motorcycle()
    colour = [data.chelsea(), data.coffee(), data.rocket(), data.astronaut(), left]
    grey = [np.dstack([one()] * 3) for one in (data.camera, data.coins, data.clock)]
    return [transform.resize(one, (224, 224)) for one in colour + grey]


def to_a_verdict(name: str) -> list[float | str]:
    import transformers

    import xaiwidgets as xw

    warnings.simplefilter("ignore")
    model = transformers.AutoModelForImageClassification.from_pretrained(name)
    X = ((np.array(photographs()) - 0.45) / 0.225).transpose(0, 3, 1, 2).astype("float32")
    changes = xw.neighbours.Perturbed("shift", "flip")
    with model_clock(type(model)) as spent:
        start = time.perf_counter()
        verdict = xw.evaluate(model, X, neighbours=changes, cache=False, progress=False).verdict()
        seconds = time.perf_counter() - start
    return [seconds, 1 - sum(spent) / seconds, peak_gigabytes(), str(verdict).replace("\n", " ")]


def main() -> None:
    header("Model", "Time", "Outside the model", "Peak memory", "Verdict")
    for name in MODELS:
        seconds, outside, peak, verdict = in_new_process(to_a_verdict, name)
        row(name, duration(seconds), f"{outside:.0%}", f"{peak:.1f} GB", verdict)
