import pandas as pd
import pytest

from retinatriage.errors import RefusedError
from retinatriage.training import wesdr


@pytest.fixture
def path(cohorts):
    return cohorts / "wesdr/wesdr1.csv"


def test_the_halves_share_nobody_and_miss_nobody(path):
    fitting, held_out = wesdr.fitting_half(path), wesdr.held_out_half(path)
    assert (len(fitting), len(held_out)) == (1024, 1025)
    assert fitting.index.intersection(held_out.index).empty
    assert fitting.any_dr.sum() + held_out.any_dr.sum() == 1241


def test_the_split_never_moves(path):
    fitting = wesdr.fitting_half(path)
    assert (fitting.any_dr.sum(), round(fitting.age.sum(), 1)) == (615, 51761.3)


def test_the_order_of_the_rows_moves_nobody_between_the_halves(path, tmp_path):
    pd.read_csv(path).sample(frac=1, random_state=0).to_csv(tmp_path / "shuffled.csv")
    pd.testing.assert_frame_equal(wesdr.held_out_half(tmp_path / "shuffled.csv"), wesdr.held_out_half(path))


def test_the_assay_is_rescaled_by_the_fitting_half_alone(path):
    assert wesdr.fitting_half(path).hba1c.mean() == pytest.approx(wesdr.NHANES_MEAN_HBA1C, abs=1e-9)
    assert 0 < abs(wesdr.held_out_half(path).hba1c.mean() - wesdr.NHANES_MEAN_HBA1C) < 0.3


def test_another_table_or_a_part_of_this_one_is_refused(path, tmp_path):
    with pytest.raises(RefusedError, match="is not the table wesdr1"):
        wesdr.fitting_half(path.with_name("eyedisease.csv"))
    pd.read_csv(path)[1:].to_csv(tmp_path / "part.csv")
    with pytest.raises(RefusedError, match="2,048 complete rows"):
        wesdr.fitting_half(tmp_path / "part.csv")
