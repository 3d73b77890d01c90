"""Which way of training steadies a network's explanations, and at what cost in accuracy?"""

import numpy as np
import pandas as pd
import torch
from sklearn import datasets
from torch import nn

import xaiwidgets as xw

SEEDS, TRAINING_ROWS, EPOCHS = range(3), 300, 400
DATA = {
    "Two moons": lambda: datasets.make_moons(800, noise=0.25, random_state=0),
    "Breast cancer": lambda: datasets.load_breast_cancer(return_X_y=True),
    "Digits": lambda: datasets.load_digits(return_X_y=True),
}


def stable_rank(model, rows):
    hidden = model[:-1](rows)
    return hidden.norm() / torch.linalg.matrix_norm(hidden, 2)


METHODS = {
    "Plain ReLU": {},
    "Roughness": {"penalty": xw.roughness},
    "Roughness, and weight decay of 0.003": {"penalty": xw.roughness, "decay": 0.003},
    "Weight decay of 0.01": {"decay": 0.01},
    "Spectral normalisation": {"wrap": nn.utils.parametrizations.spectral_norm},
    "Softplus": {"activation": nn.Softplus},
    "Stable rank in the loss": {"penalty": stable_rank},
}


def train(X, y, seed, penalty=None, decay=0.0, wrap=lambda layer: layer, activation=nn.ReLU):
    torch.manual_seed(seed)
    hidden = [(wrap(nn.Linear(width, 64)), activation()) for width in (X.shape[1], 64, 64)]
    model = nn.Sequential(*(one for pair in hidden for one in pair))
    model.append(wrap(nn.Linear(64, int(y.max()) + 1)))
    optimiser = torch.optim.Adam(model.parameters(), lr=0.01, weight_decay=decay)
    for _ in range(EPOCHS):
        loss = nn.functional.cross_entropy(model(X), y) + (penalty(model, X) if penalty else 0)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    return model.eval()


def measure(model, X, y):
    """The logits are centred: what they all share decides nothing, and could hide the rest."""

    def centred(rows):
        logits = model(rows)
        return logits - logits.mean(dim=1, keepdim=True)

    predicted = model(X).argmax(dim=1)
    watch = xw.watch(centred, X, y=y, scale=None)
    watch.step()
    row = watch.history().iloc[0]
    watch.close()
    noise = 0.05 * X.std(dim=0) * torch.randn(X.shape, generator=torch.Generator().manual_seed(0))
    points = torch.cat([X, X + noise]).requires_grad_()
    targets = predicted.repeat(2)[:, None]
    here, nearby = torch.autograd.grad(centred(points).gather(1, targets).sum(), points)[0].chunk(2)
    return {
        "accuracy": (predicted == y).double().mean().item(),
        "loss": nn.functional.cross_entropy(model(X), y).item(),
        "relative": ((nearby - here).norm(dim=1) / here.norm(dim=1)).nanmean().item(),
        "gradient": row["saliency_change"],
        "ig": row["ig_change"],
    }


def main() -> None:
    print("| Data | Training | Accuracy | Loss | Gradient, relative | Gradient | IG |")
    print("|---|---|---|---|---|---|---|")
    for name, load in DATA.items():
        X, y = load()
        X = X / 16 if name == "Digits" else (X - X.mean(axis=0)) / X.std(axis=0)
        X, y, found = torch.tensor(X, dtype=torch.float32), torch.tensor(y), {}
        for method, settings in METHODS.items():
            runs = []
            for seed in SEEDS:
                order = np.random.default_rng(seed).permutation(len(X))[:800]
                seen, unseen = order[:TRAINING_ROWS], order[TRAINING_ROWS:]
                model = train(X[seen], y[seen], seed, **settings)
                runs.append(measure(model, X[unseen], y[unseen]))
            mean = found[method] = pd.DataFrame(runs).mean()
            cells = [name, method, f"{mean['accuracy']:.3f}", f"{mean['loss']:.2f}"]
            for key, gain in (found["Plain ReLU"] / mean)[["relative", "gradient", "ig"]].items():
                cells.append(f"{mean[key]:.3f}" + f" ({gain:.1f}×)" * bool(settings))
            print(f"| {' | '.join(cells)} |", flush=True)
