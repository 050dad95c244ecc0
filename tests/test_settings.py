import pytest

from convline import InputError, Settings


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"personna": "x"}, "unknown setting 'personna'; did you mean 'persona'"),
        ({"never_say": "Amazon"}, "'never_say' must be a list"),
        ({"languages": ["fr"]}, "'languages'"),
        ({"threshold": 50}, "'threshold'"),
        ({"guards": "no"}, "'guards'"),
        ({"generator": {"french": "x"}}, "'generator'"),
        ({"messages": {"fall_back": "x"}}, "did you mean 'fallback'"),
        ({"messages": {"fallback": " "}}, "'messages.fallback'"),
    ],
)
def test_a_mistake_is_named(values, cause):
    with pytest.raises(InputError, match=cause):
        Settings.from_mapping(values)


def test_one_folder_is_the_first_languages_and_must_exist(tmp_path):
    settings = Settings(languages=["zh", "en"], topics=str(tmp_path))
    assert (settings.folder("topics", "zh"), settings.folder("topics", "en")) == (tmp_path, None)
    with pytest.raises(InputError, match=r"there is none at .*typo"):
        Settings(topics={"zh": tmp_path / "typo"})


def test_an_owner_can_replace_a_message_in_one_language():
    settings = Settings(messages={"self_harm": {"en": "Call 555-0100."}})
    assert settings.message("self_harm", "en") == settings.message("self_harm", "other") == "Call 555-0100."
    assert "心理援助" in settings.message("self_harm", "zh")
