import inspect

import pytest

import ggm
from ggm.settings import COMMAND_OPTIONS, OPTIONS, make_settings


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"corection": "holm"}, "Did you mean 'correction'"),
        ({"method": "ridge"}, "'glasso'"),
        ({"level": 5}, "between 0 and 1"),
        ({"penalty": "-1"}, "at least 0"),
        ({"penalty": float("nan")}, "--penalty"),
        ({"bootstrap": 2.5}, "whole number"),
        ({"bootstrap": True}, "whole number"),
        ({"jobs": 0}, "--jobs"),
    ],
)
def test_a_bad_option_is_refused_with_the_valid_ones(options, message):
    with pytest.raises(ggm.InputError, match=message):
        make_settings("network", options)


def test_text_from_a_command_line_becomes_numbers():
    settings = make_settings("network", {"penalty": "0.1", "seed": "7", "correction": "BH"})
    assert (settings.penalty, settings.seed, settings["correction"]) == (0.1, 7, "bh")


def test_every_option_belongs_to_a_command_and_shows_in_its_signature():
    assert set().union(*COMMAND_OPTIONS.values()) == set(OPTIONS)
    assert set(inspect.signature(ggm.fit_network).parameters) == {
        "data",
        *COMMAND_OPTIONS["network"],
    }
