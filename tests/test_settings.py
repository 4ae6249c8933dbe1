import inspect

import pytest

import ggm
from ggm.core.commands import COMMAND_OPTIONS, make_settings
from ggm.core.settings import OPTIONS


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"corection": "holm"}, "Did you mean 'correction'"),
        ({"method": "ridge"}, "'glasso'"),
        ({"level": 5}, "between 0 and 1"),
        ({"penalty": "-1"}, "at least 0"),
        ({"penalty": float("nan")}, "penalty="),
        ({"bootstrap": 2.5}, "whole number"),
        ({"bootstrap": True}, "whole number"),
        ({"jobs": 0}, "jobs="),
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


@pytest.mark.parametrize(
    ("command", "options", "idle"),
    [
        ("network", {"method": "inverse", "penalty": 0.1}, "penalty"),
        ("network", {"penalty": 0.1, "gamma": 0.25}, "gamma"),
        ("network", {"method": "shrinkage", "solver": "sklearn"}, "solver"),
        ("network", {"keep": "selected", "correction": "holm"}, "correction"),
        ("compare", {"keep": "selected", "negligible": 0.2}, "negligible"),
        ("cca", {"correlation": "pearson", "ordinal": "a"}, "ordinal"),
    ],
)
def test_an_option_that_does_not_apply_is_refused(command, options, idle):
    with pytest.raises(ggm.InputError, match=f"{idle}= does not apply"):
        make_settings(command, options)
    del options[idle]
    make_settings(command, options)
