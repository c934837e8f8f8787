import numpy as np
import pytest

from armscan.core.errors import InputError
from armscan.simulation.demography import read_history
from armscan.simulation.history import History

ONE_DEME = """
time_units: generations
demes:
  - name: A
    epochs: [{start_size: 20000, end_time: 2000}, {start_size: 4000}]
"""


def test_one_deme_is_its_own_sizes(tmp_path):
    (tmp_path / "model.yaml").write_text(ONE_DEME, encoding="utf-8-sig")
    expected = History((0, 2000 / 4), (4000, 20_000)).normalised()
    assert read_history(tmp_path / "model.yaml", "all").spectrum(30) == pytest.approx(
        expected.spectrum(30), rel=0.01
    )


def test_a_catalogue_model_gives_each_deme_its_history():
    african, european = (
        read_history("OutOfAfrica_3G09", "YRI"),
        read_history("HomSap/OutOfAfrica_3G09:CEU", "x"),
    )
    assert np.min(european.sizes) < 0.5 * np.min(african.sizes)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("OutOfAfrica_3G09", "YRI, CEU, CHB"),
        ("OutOfAfrica_3G9", "HomSap/OutOfAfrica_3G09"),
        (__file__, "Demes"),
    ],
)
def test_an_unusable_demography_is_explained(source, message):
    with pytest.raises(InputError, match=message):
        read_history(source, "all")
