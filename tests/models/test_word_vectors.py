import pytest

from sgnutils.models.word_vectors import read_word_vectors

CLEAN = "red 0.5 -1 2e-1\nthe 0 0 1\ngray 1 2 3\n"
VALUES = {"gray": [1, 2, 3], "red": pytest.approx([0.5, -1, 0.2])}


def read(tmp_path, content):
    (tmp_path / "v.txt").write_bytes(content.encode() if isinstance(content, str) else content)
    found = read_word_vectors(tmp_path / "v.txt", ["gray", "absent", "red"])
    return {word: vector.tolist() for word, vector in found.items()}


SAVED_AS = {
    "GloVe": CLEAN,
    "word2vec": "3 3\n" + CLEAN.replace("\n", " \n"),
    "byte-order mark": "\ufeff" + CLEAN,
    "UTF-16": CLEAN.encode("utf-16"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "blank lines": "\n \n" + CLEAN.replace("\n", "\n\n"),
    "no last newline": CLEAN.strip(),
    "tabs": CLEAN.replace(" ", "\t"),
    "capitals": CLEAN.upper(),
    "grey": CLEAN.replace("gray", "Grey"),
    "rival spellings first": "Red 9 9 9\ngrey 9 9 9\n" + CLEAN,
    "a phrase": "a 1 1 1\nred name@example.org 9 9 9\n" + CLEAN,
    "a cut character": CLEAN.encode() + b"caf\xc3 1 1 1\n",
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_as_people_save_it(tmp_path, content):
    assert read(tmp_path, content) == VALUES


DAMAGED = {
    "line 3: 'gray' has 2 numbers, but needs 3": CLEAN.replace(" 3", ""),
    "line 3: 'gray' has 4 numbers": CLEAN.replace(" 3", " 3 4"),
    "line 3, field 3: 'nan'": CLEAN.replace("1 2 3", "1 nan 3"),
    "line 1, field 2: '0,5'": CLEAN.replace("0.5", "0,5"),
    "line 1: .* separated by spaces": CLEAN.replace(" ", ","),
    "line 2, field 2: .* not a binary one": b"1 2\nred \x00\x00\x80?\x00\x00\x00@\n",
    "line 4: a line has at most 1,000,000 characters": CLEAN + "x" * 1_000_001,
}


@pytest.mark.parametrize("cause", DAMAGED)
def test_a_damaged_file_is_refused_by_line(tmp_path, cause):
    with pytest.raises(ValueError, match=f"v.txt, {cause}"):
        read(tmp_path, DAMAGED[cause])
