import pytest

from support.teaching import past_tickets
from support.teaching.past_tickets import BrokenFile, read_past_tickets

CLEAN = 'text,intent\n"The café’s £5 docket,\nplease",invoice_request\nLovely pears,none\n'


@pytest.fixture
def read(tmp_path):
    def from_content(content):
        (path := tmp_path / "past.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_past_tickets(path)

    return from_content


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        'text\tintent\n"The café’s £5 docket,\nplease"\tinvoice_request\nLovely pears\tnone'.encode("utf-16"),
        'Export\n\nId;Category;Body\n1; Invoice request ;"The café’s £5 docket,\nplease"\n;;\n2;NONE;Lovely pears;\n',
        CLEAN.replace("Lovely", "text,intent\nLovely"),
    ],
    ids=["clean", "windows", "cp1252", "unicode text", "spreadsheet", "two joined"],
)
def test_a_file_reads_the_same_however_it_was_saved(read, content):
    assert read(content) == [("The café’s £5 docket,\nplease", "invoice_request"), ("Lovely pears", None)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no header row"),
        ("text,intent\n", "no rows"),
        ("text,text,intent\na,b,none", 'two columns called "text"'),
        (CLEAN + "Hello, there,none", "row 4 has more cells"),
        (CLEAN + '"Hello,none\nBye,none', "row 4 is not valid CSV"),
        (CLEAN + ",none", "row 4 has nothing in its text column"),
        (CLEAN + "Hello", "row 4 has the intent ''. Use one of: dispute"),
        (CLEAN + "a" * 20_001 + ",none", "row 4 has 20,001 characters"),
        (CLEAN + "a\0b,none", "NUL byte"),
    ],
    ids=lambda value: value[-24:],
)
def test_a_broken_file_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(BrokenFile, match=cause):
        read(content)


def test_a_file_that_is_missing_or_over_a_limit_is_refused(read, tmp_path):
    with pytest.raises(BrokenFile, match="cannot be read"):
        read_past_tickets(tmp_path / "missing.csv")
    with pytest.raises(BrokenFile, match="limit of 20,000 tickets"):
        read("text,intent\n" + "Hello,none\n" * (past_tickets.MAX_ROWS + 1))
    with pytest.raises(BrokenFile, match="limit of 20 MB"):
        read(b"a" * (past_tickets.MAX_BYTES + 1))
