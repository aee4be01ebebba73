import zipfile
from dataclasses import replace

import pytest
from msgspec import structs

from earlyrisk.errors import InputError, ModelError
from earlyrisk.models.bundle import Policy, load_model
from tests.made_up import toy_model


@pytest.fixture
def path(tmp_path):
    toy_model().save(tmp_path / "m")
    return tmp_path / "m"


def described(model, **changes):
    return replace(model, description=structs.replace(model.description, **changes))


def test_a_model_is_arrays_and_json_named_by_its_content(path, tmp_path):
    assert {name.rpartition(".")[2] for name in zipfile.ZipFile(path).namelist()} == {"json", "npy"}
    load_model(path).save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == path.read_bytes()
    assert load_model(path).id == toy_model().id


def test_new_thresholds_keep_the_generation_and_a_new_scorer_does_not():
    model = toy_model()
    stricter = described(model, policy=Policy(min_posts=9))
    assert (stricter.id == model.id, stricter.generation == model.generation) == (False, True)
    step_one = model.scorer.step_one._replace(prior=1.0)
    assert (
        replace(model, scorer=model.scorer._replace(step_one=step_one)).generation
        != model.generation
    )


def test_other_formats_damage_and_absence_are_named(path, tmp_path):
    described(toy_model(), format=2).save(tmp_path / "newer")
    path.write_bytes(path.read_bytes()[:-200])
    for name, message in (("newer", "format 2"), ("m", "damaged"), ("none", "no model file")):
        with pytest.raises(ModelError, match=message):
            load_model(tmp_path / name)


def test_hours_learnt_in_one_zone_are_not_served_in_another():
    model = described(toy_model(), clock="UTC")
    model.check_clock("UTC")
    with pytest.raises(InputError, match="--timezone UTC"):
        model.check_clock("Asia/Tokyo")
