from convline.request import MAX_CONVLINE_CHARACTERS, MAX_CONVLINES


def test_the_plan_editor_has_the_engines_limits(root):
    script = (root / "components/channels/web/static/app.js").read_text()
    assert f"MAX_CONVLINES = {MAX_CONVLINES};" in script
    assert f"maxLength: {MAX_CONVLINE_CHARACTERS}," in script
