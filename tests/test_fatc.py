"""DNN-FATC on made-up platforms, where the right answers are known."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from bench.inputs.platforms import made_up
from earlyrisk.errors import InputError, ModelError
from earlyrisk.models.features import EXCLUSIVE, FEATURES, SHARED
from earlyrisk.models.network import (
    NETWORK,
    network_logit,
    networks_from_arrays,
    networks_to_arrays,
)
from earlyrisk.training.fatc import alignment
from earlyrisk.training.fatc.choice import choose
from earlyrisk.training.fatc.comparison import affordable_labels, splits_of
from earlyrisk.training.fatc.domain import UNLABELLED, Domain
from earlyrisk.training.fatc.export import exported
from earlyrisk.training.fatc.methods import Methods
from earlyrisk.training.fatc.pair import Pair, examples_of


@pytest.fixture(scope="module")
def known():
    return made_up(signals=8, effect=0.7, exclusive_effect=0.7)


@pytest.fixture(scope="module")
def pair(known):
    return Pair(known.source, known.target)


@pytest.fixture(scope="module")
def splits(known):
    return splits_of(known.target, 280, seed=0)


@pytest.fixture(scope="module")
def methods(pair, splits):
    return Methods(pair, examples_of(pair.features, pair.target.labels, splits.labelled))


@pytest.fixture(scope="module")
def aucs(pair, splits, methods):
    features, truth = pair.features_of(splits.held_out), pair.target.labels[splits.held_out]
    return {
        name: np.mean(list(map(roc_auc_score, truth, networks.logits(features))))
        for name, networks in methods.table().items()
    }


def test_fna_recovers_the_shifts(known, pair):
    scale_errors, shift_errors = [], []
    for i, name in enumerate(SHARED):
        source, target = pair.source_lines[name], pair.target_lines[name]
        scale_errors.append(abs(np.log(source.scale / target.scale / known.scales[i])))
        median = np.median(known.source.column(name))
        shift_errors.append(
            abs(source(median) - target(median * known.scales[i] + known.shifts[i]))
        )
    assert np.mean(scale_errors) < 0.08
    assert max(scale_errors) < 0.3
    assert max(shift_errors) < alignment.LENGTH / 5


def test_fna_keeps_equations_3_and_4(known, pair):
    for name in SHARED:
        source = pair.source_lines[name](known.source.column(name))
        assert np.ptp(np.percentile(source, (25, 75))) == pytest.approx(0.5)
        assert np.median(pair.target_lines[name](known.target.column(name))) == pytest.approx(0)


def test_fna_beats_the_other_normalisations_under_a_cap_and_outliers():
    random = np.random.default_rng(0)
    source, target = random.lognormal(5, 1.5, 3000), random.lognormal(7, 1.5, 3000).clip(0, 9000)
    distances = {}
    for name, normalise in alignment.NORMALISATIONS.items():
        lines = normalise.shared(source, target)
        distances[name] = alignment.bhattacharyya(lines[0](source), lines[1](target))
    assert distances["FNA"] < min(distances["MN"], distances["ZN"]) / 2


def test_a_spike_at_zero_does_not_pass_for_a_tail():
    values = np.random.default_rng(0).normal(size=5000)
    assert alignment.bhattacharyya(values.clip(0), values) > 0.5


columns = st.lists(st.sampled_from([0, 0, 0, 0, 0.01, 1, 2, -3, 1e6]), min_size=2, max_size=40)
varying = columns.filter(lambda values: len(set(values)) > 1).map(lambda v: np.array(v, float))


@settings(max_examples=60)
@given(varying, varying)
def test_sparse_features_get_a_finite_scale_and_end_no_farther_apart(source, target):
    lines = alignment.fna(source, target)
    assert np.isfinite(lines).all()
    assert all(line.scale > 0 for line in lines)
    aligned = ((target * lines[1].scale + lines[1].shift) - lines[0].shift) / lines[0].scale
    before = alignment.bhattacharyya(source, target)
    assert alignment.bhattacharyya(source, aligned) <= before + 1e-3


def test_dfc_finds_the_flips(known, pair, methods, aucs):
    shares = dict(zip(pair.names, (methods.signs[:, 0] < 0).double().mean(0).tolist(), strict=True))
    assert min(shares.pop(name) for name in known.flipped) >= 0.9
    assert max(shares.values()) <= 0.2
    assert aucs["DFC"] > aucs["DT"] + 0.15


def test_fc_gains_from_the_exclusive_features(pair, methods, aucs):
    assert aucs["DFC+FC"] > aucs["DFC"] + 0.02
    assert aucs["DL"] > aucs["DLS"] + 0.02
    exclusive = [pair.names.index(name) for name in EXCLUSIVE]
    assert not methods.transfer.first[:, :, exclusive].any()


def test_a_choice_reads_no_label_beyond_those_given(known, pair, splits):
    users = splits.labelled[:1, :40]
    labels = np.full_like(known.target.labels, UNLABELLED)
    labels[users] = known.target.labels[users]
    blind = Pair(known.source, replace(known.target, labels=labels))
    assert choose(blind, users)[0].aucs == choose(pair, users)[0].aucs


def test_out_of_fold_scores_are_chance_on_shuffled_labels(known):
    labels = np.random.default_rng(0).permutation(known.target.labels)
    shuffled = Pair(known.source, replace(known.target, labels=labels))
    assert max(choose(shuffled, np.arange(200)[None])[0].aucs.values()) < 0.6


def test_the_choice_follows_what_the_source_is_worth(known, pair, splits):
    assert {choice.name for choice in choose(pair, splits.labelled[:, :60])} == {"average"}
    # These labels follow shared features that mean nothing in the source.
    useless = abs(pair.source_network.first[0]).sum(0)[: len(SHARED)].argsort()[:8]
    labels = (pair.features[useless].sum(0) > 0).long().numpy()
    unrelated = Pair(known.source, replace(known.target, labels=labels))
    assert choose(unrelated, np.arange(200)[None])[0].name == "target_only"


def test_splits_are_balanced_and_disjoint(known, splits):
    for labelled, held_out in zip(*splits, strict=True):
        assert len(labelled) == 280
        assert not set(labelled) & set(held_out)
        assert known.target.labels[labelled].mean() == known.target.labels[held_out].mean() == 0.5
    assert affordable_labels(made_up(sizes=(9, 120)).target, 280) == 80
    with pytest.raises(InputError, match="each class"):
        affordable_labels(made_up(sizes=(9, 12)).target, 280)


def test_platforms_with_nothing_in_common_are_refused(known):
    with pytest.raises(InputError, match="share no feature"):
        Pair(known.source, known.target.without(SHARED))


@pytest.mark.parametrize("name", ["average", "target_only", "transfer"])
def test_the_served_network_equals_torch_with_features_missing(known, pair, methods, name):
    network = methods.candidates()[name].take([0])
    served = networks_from_arrays(networks_to_arrays(exported(pair, network)))[0]
    values = known.target.values[:200, [known.target.names.index(name) for name in FEATURES]]
    values = values.astype(np.float32)
    values[np.random.default_rng(0).random(values.shape) < 0.2] = np.nan
    values[0], values[1] = np.nan, 1e30
    users = Domain(FEATURES, values.astype(float), np.zeros(200))
    expected = network.logits(pair.aligned(users, pair.target_lines))[0]
    found = torch.tensor([network_logit(served, row.copy()) for row in values])
    assert expected.std() > 0.5
    assert (found - expected).abs().max() < 1e-5


def test_network_arrays_are_checked():
    assert len(networks_from_arrays(networks_to_arrays(np.zeros(0, NETWORK)))) == 0
    arrays = networks_to_arrays(np.zeros(2, NETWORK))
    for broken in (arrays["network_scale"][:1], arrays["network_scale"] + np.float32("nan")):
        with pytest.raises(ModelError, match="network_scale"):
            networks_from_arrays(arrays | {"network_scale": broken})
