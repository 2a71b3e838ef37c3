"""CLS files, and the rules for classes, measurements and survival."""

import numpy as np
import pandas as pd
import pytest

from rfbridge.errors import InputError
from rfbridge.study.outcome import Survival
from tests.inputs.tables import CLASSES, EVENTS, TIMES, expression, labels, sample_table, skipped, study


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("4 2 1\n# ctl case\ncase case ctl ctl", "case case ctl ctl"),
        ("4 2 1\n# ctl case\nCase case CTL ctl", "case case ctl ctl"),
        ("4 2 1\n# case ctl\n0 0 1 1", "case case ctl ctl"),
        ("4 2 1\n# ctl case\n1 2 2 1", "ctl case case ctl"),
        ("4 2 1\n# WT NULL\nWT WT NULL NULL", "WT WT NULL NULL"),
        ("4 2 1\n# null NA\n0 0 1 1", "null null NA NA"),
        ("4 2 1\n# known unknown\nunknown unknown known known", "unknown unknown known known"),
        ("4 2 1\n# DEAD ALIVE\nD D A A", "DEAD DEAD ALIVE ALIVE"),
        ("4 2 1\n#b a\ny x y x", "b a b a"),
        ("4 2 1\n# 1 0\n0 0 1 1", "0 0 1 1"),
        ("4 2 1\n# + -\n- - + +", "- - + +"),
        ("4 2 1\na a\nb b\n", "a a b b"),
        ("4\t2\t1\t\r\n#\tcase\tctl\t\r\n0\t0\t1\t1\r\n", "case case ctl ctl"),
        ("4,2,1,\n# case,ctl,,\n0,0,1,1\n", "case case ctl ctl"),
    ],
)
def test_cls_names(write, text, expected):
    result = study(expression()[:4], str(write("a.cls", text)))
    assert labels(result) == expected.split()
    assert list(result.outcome.levels) == sorted(set(expected.split()))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("3 2 1\n# a b\na a b", "3 labels in a.cls, but 4 samples"),
        ("4 2 1\n# a b\na a b", "line 1 declares 4 samples, but the file has 3 labels"),
        ("4 2 1\n# a b\na a b c", "names 2 classes .* 3 different labels"),
        ("4 2 1\n# ALIVE DEAD\nD D A A", "looks like 'DEAD'"),
        ("4 2 1\n# ctl case\n1 1 0 0", "code 1 is class 'ctl' by order .* but 'case' by its number.*class names"),
        ("4 2 1\n# ctl case\n2 2 1 1", "code 2 is class 'ctl' by order"),
        ("4 3 1\n# a b c\n0 0 2 2", "code 2 is class 'b' by order"),
        ("sample,group\ns1,a", "samples and outcome"),
        ("#numeric\n#a\n1 2 3 4\n#b\n1 2 3", "3 and 4"),
        ("#numeric\n#a\n1 2 3 4\n#b\n1 2 3 5", "several profiles: 'a', 'b'"),
    ],
)
def test_cls_faults(write, text, message):
    with pytest.raises(InputError, match=message):
        study(expression()[:4], write("a.cls", text))


@pytest.mark.parametrize("mark", ".,")
def test_numeric_cls(write, mark):
    profile = "#numeric\n#dose\n" + " ".join(map(str, TIMES)).replace(".", mark)
    outcome = study(None, write("a.cls", profile)).outcome
    assert (outcome.kind, outcome.name, list(outcome.values)) == ("regression", "dose", TIMES)
    two = write("b.cls", profile + "\n#other\n" + f"1{mark}5 " * 14)
    assert list(study(None, "dose", samples=two).outcome.values) == TIMES


@pytest.mark.parametrize(
    ("values", "task", "kind"),
    [
        ([0, 1], None, "classes"),
        ([0.5, 2.5], None, "classes"),
        ([0, 1], "regression", "regression"),
        ([1, 2, 3], "classification", "classes"),
        ([1, 2, 3], "regression", "regression"),
        ([1, 2, 3.5], None, "regression"),
        ([1, 2, 3, 4, 5, 6], None, "regression"),
    ],
)
def test_numeric_outcomes(values, task, kind):
    assert study(None, np.resize(values, 14), task=task).outcome.kind == kind


def test_measurements_keep_every_bit():
    values = np.random.default_rng(3).normal(size=14)
    np.testing.assert_array_equal(study(None, values).outcome.values, values)


def test_levels_go_by_code_point_or_a_categoricals_order():
    assert study(None, ["b", "Z"] * 7).outcome.levels == ("Z", "b")
    assert study(None, ["1.0", "0", "1"] * 4 + ["0"] * 2).outcome.levels == ("0", "1")
    result = study(None, pd.Categorical(np.resize([1, 2, 3], 14), [3, 9, 1, 2]))
    assert result.outcome.levels == ("3", "1", "2")
    assert labels(result)[:3] == ["1", "2", "3"]


def test_spellings_of_a_label_are_one_class_but_signs_differ():
    result = study(None, ["Case", "ctl.", "case ", *CLASSES[3:]])
    assert labels(result) == CLASSES
    assert any("'case', 'Case'" in note for note in result.notes)
    assert study(None, ["ER+", "ER-"] * 7).outcome.levels == ("ER+", "ER-")


@pytest.mark.parametrize(
    ("outcome", "message"),
    [
        (np.resize([1, 2, 3], 14), "1, 2, 3.*task="),
        (np.resize([1.0, 2, 3, 4, 5], 14), "task="),
        (["a"] * 14, "one class, 'a'"),
        ([*CLASSES[:13], "rare"], r"one sample in class 'rare' \(sample 's-14'\)"),
        (["AA", "Aa"] * 7, "differ only in case"),
        ([*TIMES[:13], ">100"], "sample 's-14' is '>100', which is not a number"),
        ([*TIMES[:13], np.inf], "sample 's-14' is 'inf', which is not finite"),
        (TIMES[:5] + [None] * 9, "at least 6 samples"),
        (CLASSES[:13], "13 labels in the outcome, but 14 samples"),
    ],
)
def test_outcome_faults(outcome, message):
    with pytest.raises(InputError, match=message):
        study(None, outcome)


@pytest.mark.parametrize(
    ("censored", "event"),
    [
        (0, 1),
        ("0.0", "1.0"),
        (False, True),
        ("FALSE", "TRUE"),
        ("FALSCH", "WAHR"),
        (1, 2),
        ("Alive", "Dead"),
        ("0:LIVING", "1:DECEASED"),
        ("0:DiseaseFree", "1:Recurred/Progressed"),
        ("censored", "event"),
        ("1:LIVING", "0:DECEASED"),
        ("1: Alive", "2: Dead"),
        ("0:ALIVE OR DEAD TUMOR FREE", "1:DEAD WITH TUMOR"),
    ],
)
def test_event_codes(censored, event):
    result = study(None, Survival(TIMES, [event if happened else censored for happened in EVENTS]))
    assert (list(result.outcome.event), result.outcome.event.dtype) == (EVENTS, np.int32)
    assert any("is the event (11 samples)" in note for note in result.notes)


def test_other_event_codes_need_naming():
    outcome = Survival(TIMES, ["Relapse"] * 6 + ["died"] * 5 + ["free", "lost", "Unknown"])
    with pytest.raises(InputError, match=r"'Relapse', 'died'.*event_value"):
        study(None, outcome)
    result = study(None, outcome, event_value=["relapse", "died"])
    assert list(result.outcome.event) == EVENTS[:13]
    assert list(skipped(result, "sample")) == ["s-14"]
    with pytest.raises(InputError, match="value 'dead'"):
        study(None, outcome, event_value="dead")


@pytest.mark.parametrize(
    "name", ["censored", "survived", "event_free", "DiseaseFree", "is.survivor", "no_relapse", "overall_survival"]
)
def test_a_column_of_censoring_is_not_taken_for_events(name):
    table = sample_table().assign(**{name: 1 - np.array(EVENTS)})
    with pytest.raises(InputError, match=r"either could mean the event.*event_value"):
        study(None, Survival("months", name), samples=table)
    assert list(study(None, Survival("months", name), samples=table, event_value=0).outcome.event) == EVENTS


@pytest.mark.parametrize("name", ["survival_status", "disease_free_survival_event", "relapse free survival status"])
def test_a_column_of_events_may_name_its_kind_of_survival(name):
    assert list(study(None, Survival(TIMES, pd.Series(EVENTS, name=name))).outcome.event) == EVENTS


def test_words_that_disagree_with_their_codes_are_refused():
    outcome = Survival(TIMES, ["0:Recurred" if event else "1:DiseaseFree" for event in EVENTS])
    with pytest.raises(InputError, match="words and codes disagree"):
        study(None, outcome)
    assert list(study(None, outcome, event_value="recurred").outcome.event) == EVENTS


DATES = pd.date_range("2012-03-04", periods=14, freq="200D")


@pytest.mark.parametrize(
    "times",
    [
        *(DATES.strftime(form) for form in ("%Y-%m-%d", "%Y%m%d", "%d.%m.%Y", "%m/%d/%y", "%d%b%Y", "%Y%m", "%Y")),
        DATES,
        (DATES - pd.Timestamp("1899-12-30")).days,
        (DATES - pd.Timestamp("1970-01-01")).total_seconds(),
        pd.Series((DATES - pd.Timestamp("1970-01-01")).days, name="lastContactDate"),
    ],
)
def test_dates_are_not_durations(times):
    with pytest.raises(InputError, match=r"calendar dates.*duration"):
        study(None, Survival(times, EVENTS))


@pytest.mark.parametrize(("time", "lacking"), [("to_death", "Alive"), ("to_last_visit", "Dead")])
def test_times_that_one_status_lacks_are_refused(time, lacking):
    dead = np.array(EVENTS, bool)
    table = sample_table()[[]].assign(
        status=np.where(dead, "Dead", "Alive"),
        to_death=np.where(dead, TIMES, np.nan),
        to_last_visit=np.where(dead, np.nan, TIMES),
    )
    (other,) = {"to_death", "to_last_visit"} - {time}
    with pytest.raises(InputError, match=f"'status' is '{lacking}'.*numbers in '{other}'"):
        study(None, Survival(time, "status"), samples=table)
    with pytest.raises(InputError, match="not above 0"):
        study(None, Survival(time, "status"), samples=table.fillna(0))
    combined = table.assign(time=table["to_death"].fillna(table["to_last_visit"]))
    assert list(study(None, Survival("time", "status"), samples=combined).outcome.time) == TIMES


@pytest.mark.parametrize("word", ["Not Reported", "unknown", "not_specified", "[Not Assessed]", "UNK"])
def test_words_for_a_missing_value_are_no_class(word):
    result = study(None, pd.Categorical([word, word, *CLASSES[2:]]))
    assert labels(result) == CLASSES[2:]
    assert list(skipped(result, "sample")) == ["é1", "s-2"]


@pytest.mark.parametrize("code", [-999, -9999.0, -99, 9999, -888])
def test_codes_for_a_missing_value_are_no_measurement(code):
    assert list(study(None, [code, *TIMES[1:]]).outcome.values) == TIMES[1:]
    assert study(None, [code, code] + [0, 1] * 6).outcome.levels == ("0", "1")


def test_a_number_among_its_like_is_no_code():
    for values in ([99, *range(50, 63)], [-99, *(-time for time in TIMES[1:])]):
        assert list(study(None, values).outcome.values) == values


def test_covariates_have_the_outcomes_missing_values():
    table = sample_table().assign(age=[-999, *range(50, 63)], site=["a", "Not Reported", *"aabb" * 3])
    assert list(skipped(study(None, "group", samples=table, adjust=["age", "site"]), "sample")) == ["é1", "s-2"]


def test_null_is_a_class_beside_a_genotype_and_otherwise_missing():
    assert study(None, ["WT", "NULL"] * 5 + ["HET"] * 4).outcome.levels == ("HET", "NULL", "WT")
    assert study(None, ["NULL", "NULL", *CLASSES[2:]]).outcome.levels == ("case", "ctl")


def test_a_time_of_zero_and_no_censoring_are_valid():
    outcome = study(None, Survival([0, *TIMES[1:]], [1] * 14)).outcome
    assert (outcome.time[0], outcome.events) == (0, 14)


@pytest.mark.parametrize(
    ("time", "event", "message"),
    [
        ([*TIMES[:13], -1], EVENTS, "negative for 1 sample: 's-14'"),
        (TIMES, [1] * 9 + [0] * 5, "9 events in 14 samples"),
        (TIMES, [*EVENTS[:13], 2], "event_value"),
        ([5] * 14, EVENTS, "5 for every sample"),
        (["soon"] * 14, EVENTS, "not a number"),
        ([5] * 11 + [6, 7, 8], EVENTS, "5 for every event"),
    ],
)
def test_survival_faults(time, event, message):
    with pytest.raises(InputError, match=message):
        study(None, Survival(time, event))
