"""Graphs, and nodes of one graph, against brute force on the user's own model."""

import math
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import numpy as np
import pytest
import torch
from torch_geometric import nn, seed_everything
from torch_geometric.data import Batch, Data, HeteroData
from torch_geometric.datasets import ExplainerDataset
from torch_geometric.datasets.graph_generator import BAGraph
from torch_geometric.explain import Explainer, GNNExplainer
from torch_geometric.loader import DataLoader
from torch_geometric.utils import k_hop_subgraph, to_undirected

import xaiwidgets as xw
from xaiwidgets._study.study import analysis_of
from xaiwidgets._views.previews import preview_of


def random_graph(size, seed, *, edges=None, directed=False):
    generator = torch.Generator().manual_seed(seed)
    links = torch.randint(size, (2, size + 2 if edges is None else edges), generator=generator)
    links = (
        links.unique(dim=1) if directed and links.numel() else to_undirected(links, num_nodes=size)
    )
    return Data(
        torch.randn(size, 3, generator=generator),
        links,
        edge_attr=torch.randn(links.shape[1], 2, generator=generator),
        edge_weight=torch.rand(links.shape[1], generator=generator),
    )


GRAPHS = [random_graph(size, size) for size in (4, 5, 6)]
AWKWARD = [
    random_graph(1, 0, edges=0),
    random_graph(4, 1, edges=0),
    random_graph(6, 2, edges=1),
    random_graph(5, 3, directed=True),
    random_graph(3, 4, edges=9, directed=True),
]


class Weighted(torch.nn.Module):
    def __init__(self, **options):
        super().__init__()
        torch.manual_seed(0)
        self.first, self.second = nn.GCNConv(3, 8, **options), nn.GCNConv(8, 8, **options)
        self.head = torch.nn.Linear(8, 2)

    def hidden(self, x, edge_index, edge_weight=None):
        return self.second(self.first(x, edge_index, edge_weight).tanh(), edge_index).tanh()

    def forward(self, x, edge_index, edge_weight=None, batch=None):
        return self.head(nn.global_mean_pool(self.hidden(x, edge_index, edge_weight), batch))


class WholeBatch(Weighted):
    def forward(self, data):
        return {"logits": super().forward(data.x, data.edge_index, data.edge_weight, data.batch)}


class NoBatch(Weighted):
    def forward(self, h, links):
        return self.head(self.hidden(h, links).sum(dim=0))


class NormalisesOverAll(Weighted):
    def forward(self, x, edge_index, batch=None):
        return super().forward(x - x.mean(dim=0), edge_index, None, batch)


class WithAttributes(torch.nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.layer = nn.GINEConv(nn.MLP([3, 8, 2], norm=None, act="tanh"), edge_dim=2)

    def forward(self, x, edge_index, edge_attr, batch):
        return nn.global_add_pool(self.layer(x, edge_index, edge_attr), batch)


class ByNode(Weighted):
    def forward(self, x, edge_index, edge_weight=None):
        return self.head(self.hidden(x, edge_index, edge_weight))


def sequential():
    torch.manual_seed(0)
    layers = [(nn.GATConv(3, 2), "x, edge_index -> x"), (nn.global_max_pool, "x, batch -> x")]
    return nn.Sequential("x, edge_index, batch", layers)


def zeros(graph):
    return torch.zeros(graph.num_nodes, dtype=torch.long)


NETWORK = WholeBatch()
CALLS = {
    Weighted: lambda model, g: model(g.x, g.edge_index, g.edge_weight),
    WholeBatch: lambda model, g: model(g)["logits"],
    NoBatch: lambda model, g: model(g.x, g.edge_index)[None],
    NormalisesOverAll: lambda model, g: model(g.x, g.edge_index),
    WithAttributes: lambda model, g: model(g.x, g.edge_index, g.edge_attr, zeros(g)),
    sequential: lambda model, g: model(g.x, g.edge_index, zeros(g)),
}


def without(graph, absent):
    kept = torch.ones(graph.num_nodes, dtype=torch.bool)
    kept[list(absent)] = False
    links = kept[graph.edge_index].all(dim=0)
    rest = {key: graph[key][links] for key in ("edge_attr", "edge_weight")}
    return Data(graph.x * kept[:, None], graph.edge_index[:, links], **rest)


@torch.no_grad()
def by_brute_force(output, graph, players):
    """Return the Shapley values, and the drop as each player alone is absent."""
    n = len(players)
    subsets = [frozenset(some) for size in range(n + 1) for some in combinations(players, size)]
    value = {absent: float(output(without(graph, absent))) for absent in subsets}
    shapley = [
        sum((value[s] - value[s | {k}]) / math.comb(n - 1, len(s)) for s in subsets if k not in s)
        for k in players
    ]
    return np.divide(shapley, n), [value[frozenset()] - value[frozenset([k])] for k in players]


def evaluated(model, X, explainers=("shap", "occlusion"), **options):
    return xw.evaluate(model, X, explainers, cache=False, progress=False, **options)


def require_exact(study, row, output, graph, players):
    shapley, drops = by_brute_force(output, graph, players)
    np.testing.assert_allclose(study.attributions["shap"][row], shapley, atol=2e-5)
    np.testing.assert_allclose(study.attributions["occlusion"][row], drops, atol=2e-5)


@pytest.mark.parametrize("kind", CALLS)
def test_shap_and_occlusion_equal_brute_force_on_awkward_graphs(kind):
    model, graphs = kind().eval(), [GRAPHS[0], *AWKWARD]
    study = evaluated(model, graphs, target=1)
    for k, graph in enumerate(graphs):
        require_exact(study, k, lambda g: CALLS[kind](model, g)[0, 1], graph, range(len(graph.x)))


@pytest.mark.parametrize(
    ("model", "X"),
    [
        (Weighted(), tuple(GRAPHS)),
        (Weighted(), Batch.from_data_list(GRAPHS)),
        (Weighted(), DataLoader(GRAPHS, 2, shuffle=True)),
        (Weighted().double(), GRAPHS),
        (
            lambda graphs: NETWORK(Batch.from_data_list(graphs))["logits"].detach(),
            GRAPHS,
        ),
        (lambda batch: NETWORK(batch)["logits"], GRAPHS),
    ],
)
def test_other_forms_give_the_same(model, X):
    found, expected = (evaluated(*one, ["occlusion"]) for one in [(model, X), (Weighted(), GRAPHS)])
    np.testing.assert_allclose(
        found.to_frame("occlusion"), expected.to_frame("occlusion"), atol=1e-6
    )


def test_ig_is_the_integral_of_the_features_gradient():
    model = Weighted()
    study = evaluated(model, GRAPHS, ["ig"])
    for graph, found in zip(GRAPHS, study.attributions["ig"], strict=True):
        points = [((k + 0.5) / 100 * graph.x).requires_grad_() for k in range(100)]
        total = sum(model(x, graph.edge_index, graph.edge_weight)[0, 1] for x in points)
        mean = sum(torch.autograd.grad(total, points)) / 100
        np.testing.assert_allclose(found, (mean * graph.x).sum(dim=1), atol=1e-5)


def test_relabelling_only_relabels_even_sampled_values_and_scores():
    graphs, order = (
        [random_graph(15, k) for k in range(2)],
        np.random.default_rng(0).permutation(15),
    )
    moved = [graph.clone() for graph in graphs]
    for graph in moved:
        graph.x, graph.edge_index = graph.x[order], torch.tensor(order.argsort())[graph.edge_index]
    first, second = (evaluated(Weighted(), one, None) for one in (graphs, moved))
    assert list(first.attributions) == ["ig", "lime", "shap", "occlusion"]
    assert first.standard_errors("shap").iloc[:, -1].min() > 0
    for name, values in first.attributions.items():
        np.testing.assert_allclose(second.attributions[name], np.array(values)[:, order], atol=1e-6)
        np.testing.assert_allclose(second.local_lipschitz(name), first.local_lipschitz(name), 1e-2)


def test_a_copy_is_compared_node_by_node_at_its_true_distance():
    def shifted_without_node_0(graphs):
        return [graph.subgraph(torch.arange(1, len(graph.x))) for graph in graphs]

    def doubled(graphs):
        return [
            Data(
                2 * graph.x,
                graph.edge_index,
                edge_attr=graph.edge_attr,
                edge_weight=graph.edge_weight,
            )
            for graph in graphs
        ]

    def features(model, graphs):
        return [graph.x[:, 0].numpy() for graph in graphs]

    changes = xw.neighbours.Perturbed(shifted_without_node_0)
    study = evaluated(
        Weighted(), GRAPHS, {"x": features}, neighbours=changes, target=lambda out: out[:, 0]
    )
    assert not study.local_lipschitz("x").any()
    changes = xw.neighbours.Perturbed(doubled)
    study = evaluated(
        Weighted(), GRAPHS, {"x": features}, neighbours=changes, target=lambda out: out[:, 0]
    )
    expected = [graph.x[:, 0].norm() / graph.x.norm() for graph in GRAPHS]
    np.testing.assert_allclose(study.local_lipschitz("x"), expected, 1e-5)


@pytest.mark.parametrize("bundle", [Batch.from_data_list, lambda graphs: DataLoader(graphs, 2)])
def test_new_graphs_may_come_in_a_batch_or_a_loader(bundle):
    study, new = evaluated(Weighted(), GRAPHS, ["occlusion"]), [random_graph(5, k) for k in (8, 9)]
    assert study.explain(bundle(new), "occlusion").equals(study.explain(new, "occlusion"))


def test_graphs_get_a_verdict_files_and_the_explorer(works_everywhere):
    model = Weighted()
    study = evaluated(model, [*GRAPHS, *AWKWARD], None)
    assert (study.correctness()["error"] < 0.1).all()
    assert "edge (one edge dropped); noise (Gaussian" in study.methods()
    assert list(study.to_frame("shap")) == ["row", "position", "node", "attribution"]
    new = random_graph(5, 9)
    expected = by_brute_force(lambda g: CALLS[Weighted](model, g)[0, 1], new, range(5))[0]
    np.testing.assert_allclose(study.explain([new], "shap")["attribution"], expected, atol=1e-5)
    works_everywhere(study, model)


class Hops(torch.nn.Module):
    def __init__(self, layer):
        super().__init__()
        self.layer = layer

    def forward(self, x, edge_index):
        return self.layer(x, edge_index)


def ring(size, *, directed=False):
    links = torch.stack([torch.arange(size), torch.arange(size).roll(1)])
    links = torch.cat([links, torch.tensor([[3, 4], [size // 2, size // 2 + 9]])], dim=1)
    links = links if directed else to_undirected(links)
    generator, count = torch.Generator().manual_seed(0), links.shape[1]
    x, weights = torch.randn(size, 3, generator=generator), torch.rand(count, generator=generator)
    return Data(x, links, edge_attr=torch.ones(count, 2), edge_weight=weights)


@pytest.mark.parametrize(
    ("make", "directed", "hops", "flow"),
    [
        (ByNode, False, 2, "source_to_target"),
        (ByNode, True, 2, "source_to_target"),
        (lambda: Hops(nn.SGConv(3, 2, K=2)), False, 2, "source_to_target"),
        (lambda: nn.GraphSAGE(3, 4, 2, 2), False, 2, "source_to_target"),
        (lambda: Hops(nn.SAGEConv(3, 2)), False, 1, "source_to_target"),
        (lambda: Hops(nn.SAGEConv(3, 2, flow="target_to_source")), True, 1, None),
    ],
)
def test_chosen_nodes_equal_brute_force_on_the_whole_graph(make, directed, hops, flow):
    torch.manual_seed(0)
    model, graph, nodes = make(), ring(40, directed=directed), [1, 33]
    study = evaluated(model, graph, nodes=nodes)
    table, links = study.to_frame("shap"), graph.edge_index
    for k, node in enumerate(nodes):
        reach = k_hop_subgraph(node, hops, links if flow else to_undirected(links))[0].tolist()
        assert table[table.centre == node].node.tolist() == reach

        def output(g, node=node):
            return model(g.x, g.edge_index, *[g.edge_weight] * (make is ByNode))[node, 1]

        require_exact(study, k, output, graph, reach)


def test_the_cost_follows_the_neighbourhood_and_a_cache_of_edges_is_left_alone(works_everywhere):
    class Counting(ByNode):
        def forward(self, x, edge_index):
            sizes.append(len(x))
            return super().forward(x, edge_index)

    sizes, model, graph = [], Counting(cached=True), ring(100_000)
    before = model(graph.x, graph.edge_index)
    study = evaluated(model, graph, None, nodes=torch.tensor([1, 500, 77]))
    assert sum(size >= 100_000 for size in sizes) == 3
    assert study.by_row("shap").predicted.tolist() == [
        str(int(before[k].argmax())) for k in (1, 500, 77)
    ]
    assert model.training
    assert torch.equal(model(graph.x, graph.edge_index[:, :0]), before)
    assert (study.correctness()["error"] < 0.1).all()
    works_everywhere(study, model)


def test_a_model_that_reads_every_node_gets_them_all_or_is_refused():
    class Centred(ByNode):
        def forward(self, x, edge_index):
            return super().forward(x - x.mean(dim=0), edge_index)

    model, graph = Centred(), random_graph(6, 0, edges=2)
    study = evaluated(model, graph, nodes=[2])
    require_exact(study, 0, lambda g: model(g.x, g.edge_index)[2, 1], graph, range(6))
    with pytest.raises(ValueError, match="depends on more than 2,000 nodes"):
        evaluated(model, ring(3000), nodes=[2])


@pytest.mark.parametrize("masks", [{"node_mask_type": "attributes"}, {"edge_mask_type": "object"}])
@pytest.mark.parametrize("level", ["graph", "node"])
def test_an_explainer_of_torch_geometric_gives_its_own_masks(level, masks):
    model, graph = (Weighted if level == "graph" else ByNode)(), ring(6 if level == "node" else 20)
    graph.edge_index = to_undirected(torch.tensor([[0, 0, 0, 1, 1], [1, 2, 3, 4, 5]]))
    graph = Data(graph.x, graph.edge_index)
    config = {"mode": "multiclass_classification", "task_level": level, "return_type": "raw"}
    explainer = Explainer(model, GNNExplainer(epochs=5), "model", config, **masks)
    index = {"node": 0, "graph": None}[level]
    study = evaluated(model, graph, [explainer], nodes=index)
    torch.manual_seed(0)
    own = explainer(graph.x, graph.edge_index, index=index)
    if "node_mask" in own:
        expected = own.node_mask.sum(dim=1)
    else:
        expected = np.bincount(graph.edge_index.ravel(), own.edge_mask.repeat(2) / 2, len(graph.x))
    np.testing.assert_allclose(study.attributions["GNNExplainer"][0], expected, atol=1e-6)
    assert study.verdict().sentences


@pytest.mark.slow
def test_shap_finds_a_planted_motif():
    seed_everything(0)
    houses = ExplainerDataset(BAGraph(12, 1), "house", num_motifs=1, num_graphs=40)
    trees = [BAGraph(size, 1)() for size in [*range(2, 18)] * 3]
    graphs = [
        Data(torch.ones(one.num_nodes, 1), one.edge_index, y=torch.tensor([label]))
        for label, some in enumerate([trees, houses])
        for one in some
    ]
    layers = [
        (nn.GIN(1, 16, 3, 2, norm="batch_norm"), "x, edge_index -> x"),
        (nn.global_max_pool, "x, batch -> x"),
    ]
    model, batch = nn.Sequential("x, edge_index, batch", layers), Batch.from_data_list(graphs)
    optimiser = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(150):
        optimiser.zero_grad()
        scores = model(batch.x, batch.edge_index, batch.batch)
        torch.nn.functional.cross_entropy(scores, batch.y).backward()
        optimiser.step()
    assert (scores.argmax(dim=1) == batch.y).float().mean() > 0.95
    study = evaluated(model, graphs[-8:], ["shap"], output="probability")
    found = zip(houses[-8:], study.attributions["shap"], strict=True)
    shares = [house.node_mask[own.argsort()[-5:].copy()].mean() for house, own in found]
    assert np.mean(shares) > 0.6  # chance gives 5 in 17


def test_ids_as_features_and_no_features_have_no_gradients_but_are_explained(cache_folder):
    class Embedded(Weighted):
        def forward(self, x, edge_index, batch):
            return super().forward(torch.eye(3)[x], edge_index, None, batch)

    def edges(batch):
        return torch.bincount(batch.batch[batch.edge_index[0]], minlength=batch.num_graphs) / 2

    study = xw.evaluate(Embedded(), [Data(g.x.argmax(dim=1), g.edge_index) for g in GRAPHS])
    assert list(study.skipped) == ["ig"]
    path = Data(edge_index=to_undirected(torch.tensor([[0, 1], [1, 2]])), num_nodes=4)
    with ThreadPoolExecutor(2) as executor:
        study = xw.evaluate(edges, [path], ["shap"], executor=executor)
    np.testing.assert_allclose(study.attributions["shap"][0], [0.5, 1, 0.5, 0], atol=1e-9)


def test_a_graph_and_its_copy_are_drawn_in_one_layout_with_the_dropped_edge_marked():
    study = evaluated(
        Weighted(),
        [ring(20)],
        neighbours=xw.neighbours.Perturbed("edge"),
        target=lambda out: out[:, 0],
    )
    analysis = analysis_of(study)
    rows = analysis.pairs.worst_pair("shap", 0, np.inf).features
    first, second = map(analysis.record.data.picture_of, rows)
    assert (first.x, first.y) == (second.x, second.y)
    assert preview_of(analysis.record.data).difference(rows).summary == "1 edge removed"


def test_what_cannot_work_is_refused_with_the_way_out():
    mixed = HeteroData()
    mixed["user"].x, mixed["user", "knows", "user"].edge_index = GRAPHS[0].x, GRAPHS[0].edge_index
    for model, X, options, said in [
        (Weighted(), [mixed], {}, "to_homogeneous"),
        (ByNode(), mixed, {"nodes": [0]}, "to_homogeneous"),
        (ByNode(), GRAPHS, {}, "choose nodes with nodes="),
        (ByNode(), ring(3000), {}, "choose some with nodes="),
        (Weighted(), GRAPHS[0], {"nodes": [0]}, "leave nodes= out"),
        (ByNode(), GRAPHS[0], {"nodes": [4]}, "has nodes 0 to 3"),
        (ByNode(), GRAPHS[0], {"nodes": [0.5]}, "nodes' numbers"),
        (ByNode(), GRAPHS, {"nodes": [0]}, "one torch_geometric graph"),
        (Weighted(), [Data(GRAPHS[0].x, GRAPHS[2].edge_index)], {}, "edge to a node beyond"),
        (Weighted(), [GRAPHS[0], None], {}, "list of torch_geometric graphs"),
    ]:
        with pytest.raises((TypeError, ValueError), match=said):
            evaluated(model, X, **options)
