"""English text as plain words."""

import html
import re
import unicodedata


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


DETERMINERS = word_set("the a an my our your his her their this that these those some both each every either another")
PRONOUNS = word_set("i we you he she it they me us him them mine ours yours myself itself there here what which who")
AUXILIARIES = word_set(
    "am is are was were be been being do does did have has had will would can could shall should may might must"
)
VERBS = AUXILIARIES | word_set(
    """want need like send give refund return cancel stop keep keeps tell explain let get put make leave fix help
    reimburse replace exchange swap email resend check came broke took went got fit fits works leaks looks feels
    stays smells end terminate close returning sending seems shows says please kindly"""
)
LINKS = word_set(
    """and or but nor so because since as if when while though although then than of for from to in on at by with
    without about after before until into onto over under via per off out up down back except plus also too not no
    only just very really quite still already yet again ago instead else now please how why where"""
)
_UNITS = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety hundred"
NUMBER_WORDS = {word: n for n, word in enumerate(f"{_UNITS} eighteen nineteen".split(), 1)} | {
    word: n * 10 for n, word in enumerate(_TENS.split(), 2)
}
INTERJECTIONS = word_set("oh ah um ok okay hi hello hey sorry actually wait yes yeah thanks")
FUNCTION_WORDS = DETERMINERS | PRONOUNS | AUXILIARIES | LINKS | INTERJECTIONS

_EXPANSIONS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\b(can'?t|cannot)\b", "can not"),
        (r"\bwon'?t\b", "will not"),
        (r"\b(do|does|did|is|are|was|were|have|has|had|would|could|should|need)n'?t\b", r"\1 not"),
        (r"\bi'?m\b", "i am"),
        (r"\b(i)'?ve\b|\b(we|you|they)'ve\b", r"\1\2 have"),
        (r"\b(i|we|you|they|it|that)'d\b|\b(i)d(?= (like|rather|love|prefer)\b)", r"\1\2 would"),
        (r"\b(i|we|you|they|it)'ll\b", r"\1 will"),
        (r"\b(we|you|they)'re\b", r"\1 are"),
        (r"\b(it|that|there|what|where|here)'s\b|\b(that|what|where)s\b", r"\1\2 is"),
        (r"'s\b", ""),
        (r"\bu\b", "you"),
        (r"\bur\b", "your"),
        (r"\b(pls|plz)\b", "please"),
        (r"\bwanna\b", "want to"),
        (r"\bgimme\b", "give me"),
        (r"\banymore\b", "any more"),
        (r" & ", " and "),
    )
]


def normalise(text: str) -> str:
    """Lower case, with markup gone and contractions spelt out."""
    text = re.sub(r"<(br|/p|/div|/li)\b[^<>]{0,200}>", "\n", text, flags=re.IGNORECASE)
    text = html.unescape(re.sub(r"</?[a-zA-Z][^<>@]{0,200}>", " ", text))
    text = unicodedata.normalize("NFKC", re.sub(r"[’‘`´]", "'", text)).lower()
    text = "".join(character for character in text if unicodedata.category(character) != "Cf")
    for pattern, replacement in _EXPANSIONS:
        text = pattern.sub(replacement, text)
    text = re.sub(r"[^\S\n]+", " ", text)
    return re.sub(r"\n{3,}", "\n\n", re.sub(r" ?\n ?", "\n", text))


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


def stem(word: str) -> str:
    """The same for singular and plural, with accents dropped."""
    word = "".join(c for c in unicodedata.normalize("NFKD", word) if not unicodedata.combining(c))
    if len(word) < 4:
        return word
    singular = re.sub(r"(?<=[^s])s$", "", re.sub(r"ies$", "y", re.sub(r"(?<=[lr])ves$", "f", word)))
    return re.sub(r"(?<=ch|sh|ss)e$|(?<=x)e$", "", singular).replace("gray", "grey")


def stems(text: str) -> list[str]:
    return [stem(word) for word in words_of(text)]
