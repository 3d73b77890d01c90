"""However a model reaches its layers, the user's own stay as they were."""

import copy
import functools
import threading
import types
from dataclasses import dataclass

import numpy as np
import pytest
import torch
from references import normal_rows, seeded
from torch import nn

import xaiwidgets as xw

X = torch.tensor(normal_rows(12, 3))


class Net(nn.Module):
    """Runs `block`, which each case sets to some way of calling `norm`."""

    def __init__(self):
        super().__init__()
        self.norm, self.last = nn.BatchNorm1d(3), nn.Linear(3, 1)

    def block(self, x):
        return x

    def normalise(self, x):
        return self.norm(x)

    def forward(self, x):
        self.seen = x
        return self.last(self.block(x))


def stored(block):
    def build(net):
        net.block = block(net)
        return net

    return build


def patched(net):
    old = net.forward
    net.forward = lambda x: old(net.norm(x))
    return net


def hooked(net):
    net.last.register_forward_pre_hook(lambda module, inputs: net.norm(inputs[0]))
    return net


def in_containers(net):
    net.steps = {"first": [(lambda x, layer=net.norm: layer(x),)]}
    net.block = types.MethodType(lambda self, x: self.steps["first"][0][0](x), net)
    return net


def through_its_class(net):
    class Outer(nn.Identity):
        def forward(self, x):
            return net.last(net.norm(super().forward(x)))

    return Outer()


def function_of(reach):
    """`reach` takes the network, and gives a function that finds it again."""

    def build(net):
        net.block = net.normalise
        find = reach(net)
        return lambda x: find()(x + 0)

    return build


def held_by(kind):
    def reach(net):
        holder = kind()
        holder.model = net
        return lambda: holder.model

    return reach


class Singleton:
    def __new__(cls):
        if "only" not in vars(cls):
            cls.only = super().__new__(cls)
        return cls.only


class ReturnsItself:
    def __copy__(self):
        return self

    def __deepcopy__(self, memo):
        return self


class Borg:
    state = {}  # noqa: RUF012

    def __new__(cls):
        instance = super().__new__(cls)
        instance.__dict__ = cls.state
        return instance


@dataclass(slots=True)
class Slotted:
    model: object = None


class Locked:
    def __init__(self):
        self.lock, self.numbers = threading.Lock(), (k for k in range(3))


class Guarded:
    @property
    def model(self):
        return vars(self)["model"]

    @model.setter
    def model(self, net):
        vars(self)["model"] = net.train()


class Namespace(types.SimpleNamespace):
    pass


def on_a_class(net):
    class Registry:
        model = net

        @classmethod
        def find(cls):
            return cls.model

    return lambda: Registry.find()  # noqa: PLW0108


def uncopying_module(net):
    net.__class__ = type("Stubborn", (ReturnsItself, Net), {})
    net.block = net.normalise
    return net


CASES = {
    "lambda": stored(lambda net: lambda x: net.normalise(x + 0)),
    "partial": stored(lambda net: functools.partial(lambda x, layer: layer(x), layer=net.norm)),
    "partial of a lambda": stored(lambda net: functools.partial(lambda k, x: net.norm(k * x), 1)),
    "bound method": stored(lambda net: net.norm.forward),
    "bound closure": stored(lambda net: types.MethodType(lambda _, x: net.norm(x), net)),
    "decorated": stored(lambda net: torch.enable_grad()(lambda x: net.norm(x + 0))),
    "patched forward": patched,
    "hook": hooked,
    "containers": in_containers,
    "class": through_its_class,
    "module that returns itself": uncopying_module,
    "nested containers": function_of(lambda net: lambda all_={"a": [net]}: all_["a"][0]),
    "class attribute": function_of(on_a_class),
    **{
        kind.__name__: function_of(held_by(kind))
        for kind in (Singleton, ReturnsItself, Borg, Slotted, Locked, Guarded, Namespace)
    },
}


def condition(net):
    return {
        "state": copy.deepcopy({k: v.numpy() for k, v in net.state_dict().items()}),
        "modes": [module.training for module in net.modules()],
        "attributes": {name: id(value) for name, value in vars(net).items()},
    }


@pytest.mark.parametrize("name", CASES)
def test_the_users_network_is_explained_and_left_as_found(name):
    net = seeded(Net).double()
    net.norm.running_var += 3
    model = CASES[name](net)
    before = condition(net)
    study = xw.evaluate(model, X, ["saliency"], cache=False)
    np.testing.assert_equal(condition(net), before)
    slopes = net.last.weight.detach().numpy() / np.sqrt(4 + net.norm.eps)
    np.testing.assert_allclose(study.attributions["saliency"], slopes.repeat(len(X), axis=0))


@pytest.mark.parametrize("kind", [Singleton, ReturnsItself, Borg])
def test_a_registry_keeps_its_own_model(kind):
    registry, net = kind(), nn.Linear(3, 1).double()
    registry.model = net
    xw.evaluate(lambda x: registry.model(x + 0), X, ["saliency"])
    assert registry.model is net
    assert type(registry) is kind
    assert net.training


def test_a_network_beyond_reach_is_refused_before_it_learns():
    net = Net().double()
    net.block = net.normalise
    find = functools.cache(lambda: net)
    before = condition(net)["state"]
    with pytest.raises(ValueError, match=r"BatchNorm1d in training mode.*\.eval\(\)"):
        xw.evaluate(lambda x: find()(x + 0), X)
    np.testing.assert_equal(condition(net)["state"], before)


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.cell = nn.LSTM(1, 2, batch_first=True)

    def forward(self, x):
        return self.cell(x[..., None])[0][:, -1]


def plain():
    return nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4), nn.Tanh(), nn.Linear(4, 2)).double()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "build",
    [
        lambda: Recurrent().double(),
        lambda: torch.jit.script(plain()),
        lambda: torch.fx.symbolic_trace(plain()),
        pytest.param(lambda: torch.compile(plain(), backend="eager"), marks=pytest.mark.slow),
        lambda: nn.utils.parametrizations.spectral_norm(nn.Linear(3, 2)).double(),
        lambda: nn.utils.weight_norm(nn.Linear(3, 2).double()),
        lambda: nn.DataParallel(plain()),
    ],
    ids=["lstm", "script", "fx", "compiled", "parametrised", "weight norm", "parallel"],
)
def test_modules_with_their_own_way_of_copying(build):
    model = seeded(build)
    before = condition(model)
    found = xw.evaluate(model, X, ["saliency"], target=0, cache=False).attributions["saliency"]
    np.testing.assert_equal(condition(model), before)
    rows = X.clone().requires_grad_()
    model.eval()(rows)[:, 0].sum().backward()
    np.testing.assert_allclose(found, rows.grad, atol=1e-12)
