import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import EXAMPLES

import portfolio
from portfolio.kernels.jit import ints, kernel
from portfolio.problems.routing.tour import two_level
from portfolio.problems.routing.tour.candidates import find_candidates
from portfolio.problems.routing.tour.construct import nearest_neighbour
from portfolio.problems.routing.tour.eax.combiner import Eax
from portfolio.problems.routing.tour.model import build_model
from portfolio.problems.routing.tour.one_tree import complete_one_tree, nearness, sorted_tree
from portfolio.problems.routing.tour.search import TourSearch
from portfolio.problems.routing.tour.sparse_graph import graph_of


@kernel
def exchange(tour, a, b, c, d):
    two_level.exchange(tour, a, b, c, d)


def edges(order):
    return {frozenset(pair) for pair in zip(order, np.roll(order, 1), strict=True)}


def search_of(name):
    model = build_model(portfolio.read(EXAMPLES / name).instance)
    return TourSearch(model, find_candidates(model, 30, ints(1)))


@pytest.mark.slow
@given(st.integers(4, 60), st.integers(0, 99))
def test_the_two_level_list_follows_a_plain_list(size, seed):
    rng = np.random.default_rng(seed)
    plain = rng.permutation(size)
    tour = two_level.new_tour(plain)
    for _ in range(100):
        plain = np.roll(plain, rng.integers(size))
        cut = rng.integers(2, size)
        exchange(tour, plain[0], plain[1], plain[cut - 1], plain[cut])
        plain[1:cut] = plain[1:cut][::-1].copy()
        assert edges(two_level.tour_order(tour)) == edges(plain)


def test_sparse_and_dense_one_trees_agree_and_alpha_is_the_cost_of_forcing_an_edge():
    model = search_of("towns30.tsp").model
    penalties = np.random.default_rng(0).normal(0, 200, model.size)
    graph = graph_of(model, np.column_stack(np.triu_indices(model.size, 1)))
    tree, _ = sorted_tree(graph, penalties)
    dense = complete_one_tree(model.space, penalties, ints(1))
    cost = model.lengths(*dense.T).sum() + penalties[dense].sum()
    assert tree.costs[tree.edges].sum() == pytest.approx(cost)
    alphas = nearness(graph, penalties)
    for edge in range(0, len(alphas), 7):
        lengths = graph.lengths.copy()
        lengths[edge] = -(10**6)
        forced, _ = sorted_tree(graph._replace(lengths=lengths), penalties)
        assert tree.costs[forced.edges].sum() - cost == pytest.approx(alphas[edge], abs=1e-6)


@pytest.mark.parametrize("name", ["clusters1000.tsp", "oneway20.atsp"])
def test_crossover_keeps_tours_whole_and_its_lengths_match_a_recount(name):
    search, rng = search_of(name), np.random.default_rng(0)
    model = search.model
    pool = [model.decode(nearest_neighbour(model, search.candidates, rng)) for _ in range(12)]
    eax = Eax(search, 15, 0, ints(1), pool)
    population = eax._population
    first = lengths = population.lengths.copy()
    while eax.step(lambda work: work(), 0.0):
        assert (population.lengths <= lengths).all()
        lengths = population.lengths.copy()
        for order, length in zip(population.orders.astype(np.int64), lengths, strict=True):
            assert sorted(order) == list(range(model.size))
            assert model.length(order) == length
    assert lengths.min() < first.min()
