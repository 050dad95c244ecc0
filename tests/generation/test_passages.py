import pytest

from convline.errors import InputError
from convline.generation.passages import MAX_BYTES, Passage, read_passages, split_passages

TEXT = "Welcome.\n\n## Hours\nWe open at **9 am**\nevery day.\n\nPrices\n------\n- Tea $2\n- Cake $3\n"
PASSAGES = [
    Passage("Welcome.", "shop.md", ("Welcome.",)),
    Passage("Hours: We open at 9 am every day.", "shop.md: Hours", ("We open at 9 am every day.",)),
    Passage("Prices: Tea $2; Cake $3", "shop.md: Prices", ("Tea $2;", "Cake $3")),
]


@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        "\ufeff" + TEXT,
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.replace(" ", "\xa0"),
        TEXT.replace("\n\n", "\n \n\n"),
        TEXT.replace(".", "。").replace("$", "＄"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, content):
    (tmp_path / "shop.md").write_bytes(content.encode())
    (tmp_path / "._shop.md").write_bytes(b"\0\xff")
    assert read_passages(tmp_path) == PASSAGES


def test_nested_headings_tell_passages_apart():
    text = "## North\n### Hours\n9 to 5\n## South\n### Hours\n8 to 4\n## Closed on Sundays\n"
    texts = ["North, Hours: 9 to 5", "South, Hours: 8 to 4", "Closed on Sundays"]
    assert [passage.text for passage in split_passages(text, "shops.md")] == texts


def test_table_rows_and_list_items_keep_what_explains_them():
    text = "| Size | Day | Week |\n|---|--:|---|\n| Van | $40 | $200 |\n\nMembers get:\n\n- Tea\n- Cake\n"
    texts = ["Van: Day $40, Week $200.", "Members get: Tea; Cake"]
    assert [passage.text for passage in split_passages(text, "hire.md")] == texts


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named(tmp_path, encoding):
    (tmp_path / "shop.txt").write_text("Café", encoding=encoding)
    with pytest.raises(InputError, match=r"shop\.txt, line 1: not UTF-8"):
        read_passages(tmp_path)


@pytest.mark.parametrize("text", ["This is one sentence of many. " * 200, "word " * 2000, "很好。" * 500])
def test_a_long_paragraph_is_split_and_nothing_is_lost(text):
    passages = list(split_passages(text, "long.txt"))
    assert max(len(passage.text) for passage in passages) < 1000
    assert "".join(passage.text for passage in passages).replace(" ", "") == text.replace(" ", "")


def test_missing_empty_and_oversized_folders(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read_passages(tmp_path / "nowhere")
    with pytest.raises(InputError, match="no text"):
        read_passages(tmp_path)
    (tmp_path / "big.txt").write_bytes(b"a" * (MAX_BYTES + 1))
    with pytest.raises(InputError, match="limit of 2 MB"):
        read_passages(tmp_path)
