import pytest
from hypothesis import given
from hypothesis import strategies as st

from convline.words import plain_punctuation, says


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("It’s “late”，we open at 9：30。", 'It\'s "late", we open at 9:30.'),
        ("It is ＄2。3 sizes：8、10", "It is $2. 3 sizes: 8, 10"),
        ("see https：//shop.example/help？id=3", "see https://shop.example/help?id=3"),
        ("你好，“世界”。", "你好，“世界”。"),
    ],
)
def test_plain_punctuation(typed, plain):
    assert plain_punctuation(typed) == plain


@given(st.text("aT3 ‘’“＿！，。", min_size=1))
def test_a_phrase_is_said_as_the_generator_would_write_it(phrase):
    assert says(plain_punctuation(phrase), phrase)
