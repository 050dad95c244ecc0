import pytest

from convline.generation.figures import unsupported_figures

NOTES = """Returns are free for 30 days. Delivery is $4.50 and takes three days. We open at 9 am and close at
6:30pm. Call 555-0142 or see https://example.com/help. The sale ends on 12 March. We have 1,200 titles."""


@pytest.mark.parametrize(
    "reply",
    [
        "You have thirty days.",
        "We have one thousand two hundred titles.",
        "It costs $4.50 and takes 3 days.",
        "We open at 9am, or 9:00 a.m. if you like, until 6:30 pm.",
        "Call 555 0142, or see example.com/help.",
        "It ends on March 12, across 1200 titles.",
        "One day you may try 3D films, R2-D2 or a two-step.",
        "May I suggest that one?",
    ],
)
def test_supported(reply):
    assert not unsupported_figures(reply, NOTES)


@pytest.mark.parametrize(
    "reply",
    [
        "It costs $30.",
        "It costs thirty dollars.",
        "It costs £4.50.",
        "It takes 9 days.",
        "See bit.ly/x.",
        "It costs 9 dollars.",
        "They have won eleven Super Bowls.",
        "It takes two weeks.",
        "We close at 9 pm.",
        "Call 555-0199.",
        "See example.com/refunds.",
        "Write to help@shop.example.",
        "It ends in April.",
        "It came out in 1965.",
        "只要５８元。",
    ],
)
def test_unsupported(reply):
    assert unsupported_figures(reply, NOTES)


def test_a_typed_plan_supports_a_number_but_not_a_price():
    assert not unsupported_figures("Try 1984.", "", plan="1984")
    assert unsupported_figures("Dune costs $1.", "", plan="costs $1")
