import pytest

from derive import DeriveError
from derive.files import decode

WESTERN = ["", "x,y\n1,2\n", "Größe – “naïve” €5\n", "é"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", WESTERN)
def test_each_encoding_and_line_end_gives_the_same_text(text, encoding):
    assert decode(text.replace("\n", "\r\n").encode(encoding), "f") == text


@pytest.mark.parametrize(
    "text", ["id,x,y\na,2,1\nb,3.5,6\nc,2,4.25\nd,−1,1200.5\n", "β₁ ≥ 0", "統計"]
)
def test_utf_8_is_never_taken_for_windows_1252(text):
    assert decode(text.encode(), "f") == text


def test_other_bytes_are_refused():
    with pytest.raises(DeriveError, match="f: this is not text"):
        decode(b"\x81\x8d\x90\xff", "f")
