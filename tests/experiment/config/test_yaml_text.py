import json
import tracemalloc

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import nnkit
from nnkit.experiment.config.problems import Problems
from nnkit.experiment.config.yaml_text import parse


def parsed(text):
    problems = Problems("c.yaml")
    value = parse(text, problems)
    problems.raise_any()
    return value


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[("1e-3", 0.001), ("-.5", -0.5), ("12", 12), ("0", 0), ("TRUE", True), ("~", None)],
        *[(word, word) for word in ["03772", "NO", "12:00", "on", "2024-01-31", "0x1F", "1_000"]],
        *[("'12'", "12"), ("!!str 12", "12")],
    ],
)
def test_scalars_mean_what_they_seem_to(text, value):
    found = parsed(f"key: {text}")["key"]
    assert (found, type(found)) == (value, type(value))


def test_pasted_no_break_spaces_indent_and_separate():
    assert parsed("a:\n\xa0\xa0b:\xa0c\xa0d") == {"a": {"b": "c\xa0d"}}


def test_aliases_are_copies_and_own_keys_win_a_merge():
    found = parsed("a: &x {p: [1], q: 2}\nb: {q: 3, <<: *x}")
    assert found["b"] == {"p": [1], "q": 3}
    assert found["b"]["p"] is not found["a"]["p"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\nb: 2\na: 3", "c.yaml:3: the key 'a' is repeated from line 1"),
        ("a:\n\tb: 1", "c.yaml:2: .*spaces, not tabs"),
        ("a: [1, 2\nb: 3", "c.yaml:2: .*from line 1"),
        ("a: !!python/name:len", "c.yaml:1: .*remove the tag"),
        ("a: &x [*x]", "no anchor &x"),
        ("a: 1\n---\nb: 2", "c.yaml:2: .*one document"),
        ("[a]: 1", "plain text"),
        ("a: \0", "not YAML"),
    ],
)
def test_faults_are_named_with_their_line(text, message):
    with pytest.raises(nnkit.InputError, match=message):
        parsed(text)


def chain(levels, body):
    return "k0: &k0 [1]\n" + "".join(
        f"k{n}: &k{n} {body.replace('*', f'*k{n - 1}')}\n" for n in range(1, levels)
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[" * 100_000, "nest"),
        ("[" * 40 + "]" * 40, "32 levels"),
        (chain(40, "[*]"), "32 levels"),
        (chain(12, "[*, *, *, *, *, *, *, *, *, *]"), "100,000 values"),
    ],
    ids=["endless", "nesting", "nested aliases", "alias expansion"],
)
def test_limits_act_before_the_cost(text, message):
    tracemalloc.start()
    try:
        with pytest.raises(nnkit.InputError, match=message):
            parsed(text)
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


words = st.text("abnoyNO", min_size=1)
scalars = st.none() | st.booleans() | st.integers(-(10**9), 10**9) | st.floats(-1e30, 1e30)
documents = st.recursive(
    scalars, lambda inner: st.lists(inner) | st.dictionaries(words, inner), max_leaves=10
)


@given(documents)
def test_json_and_block_style_read_back(value):
    assert parsed(json.dumps(value)) == value
    assert parsed(yaml.safe_dump(value)) == value


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from([*"[]{},'\"\n\t#|>?%", "a", ": ", "- ", "&x ", "*x", "<<: ", "---"]))
)
def test_any_text_gives_plain_data_or_a_located_error(pieces):
    try:
        value = parsed("".join(pieces))
    except nnkit.InputError as error:
        assert "c.yaml:" in str(error)
    else:
        assert json.loads(json.dumps(value)) == value
