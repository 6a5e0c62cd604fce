"""Cutting a normalised message into sentences, and sentences into clauses."""

import re

from agents.language.words import AUXILIARIES, word_set, words_of

_SIGNATURE = re.compile(r"^\s*(--+\s*|sent from my .*|on .{5,120} wrote:\s*)$", re.MULTILINE)
_SIGN_OFF = re.compile(
    r"^\s*((kind|best|warm|many|with|all the) )?(regards|wishes|thanks|thank you|cheers|sincerely|yours \w+|best)"
    r"( (so much|again|in advance|a lot))?[,.!]?\s*$",
    re.MULTILINE,
)
_SENTENCE_END = re.compile(
    r"(?<!\bno\.)(?<!\bnr\.)(?<!\bref\.)(?<=[.!?])\s+|[\n;]+|(?<=[a-z][.!?])(?=[a-z]{2,} )(?!com|org|net)"
)
_JOINT = re.compile(
    r"(\s*[,:(]\s+(?:(?:and|but|so|or)\s)?|\s[-–—]+\s|[–—]|\s\(|"
    r"\s(?:and|but|so|or|because|cause|since|as|although|though|however|otherwise|unless|if|plus|also|just|only"
    r"|except|apart from|other than|aside from|excluding|besides|minus|instead of|rather than|not)\s)"
)
_EXCEPTION = re.compile(
    r"((and|but) )?(except|apart from|other than|aside from|excluding|besides|minus|instead of|rather than|not|but)\b"
)
_SUBJECTS = word_set("i we you it they there he she that this what why when where how")
_VERBS = AUXILIARIES | word_set(
    """want need like send give refund return cancel stop keep keeps tell explain let get put make leave fix help
    reimburse replace exchange swap email resend check came broke took went got fit fits works leaks looks feels
    stays smells end terminate close returning sending seems shows says please kindly"""
)
_PUNCTUATION = " ,:(-–—"
MAX_SIGNATURE_LINE_WORDS = 6


def sentences_of(text: str) -> list[str]:
    text = re.sub(r"^\s*>.*$", "", _without_signature(text), flags=re.MULTILINE)
    # A list under a colon belongs to the sentence above it, and so does the rest of a wrapped line.
    text = re.sub(r":\s*\n\s*(?:[-*•]|\d[.)])\s+(?=[^\n]{1,40}$)", " the ", text, flags=re.MULTILINE)
    text = re.sub(r"\n\s*[-*•]\s+(?=[^\n]{1,40}$)", ", the ", text, flags=re.MULTILINE)
    text = re.sub(r"^(.{55,80}[^.!?:\s]) ?\n(?=\w)", r"\1 ", text, flags=re.MULTILINE)
    text = re.sub(r"(^|(?<=[:.?] ))\(?\d[.)]\s+(?=\w)", "\n", text, flags=re.MULTILINE)
    return [sentence.strip() for sentence in _SENTENCE_END.split(text) if words_of(sentence)]


def clauses_of(sentence: str) -> list[str]:
    """Each clause keeps the conjunction that opens it. A list of things stays in one clause."""
    first, *rest = _JOINT.split(sentence)
    joints, pieces = rest[::2], rest[1::2]
    clauses = [first]
    for index, (joint, piece) in enumerate(zip(joints, pieces, strict=True)):
        in_a_list = any("and" in later for later in joints[index : index + 4])
        if _starts_a_clause(clauses[-1], joint, piece, in_a_list):
            clauses.append(f"{joint.strip(_PUNCTUATION)} {piece}")
        else:
            clauses[-1] += joint + piece
    return [clause.strip() for clause in clauses if words_of(clause)]


def is_an_exception(clause: str) -> bool:
    """Excepts a thing, as in "but the blanket". Not so "but the blanket is torn", which says something of it."""
    opening = _EXCEPTION.match(clause)
    return opening is not None and not _has_verb(re.sub(r"\b(that|which)\b.*", "", clause[opening.end() :].strip()))


def is_an_addition(clause: str) -> bool:
    """Adds a thing and says nothing of it, as in "and the blanket too"."""
    marked = re.fullmatch(r"(oh )?(and |also |plus )*(the|my|both) [\w ]{1,30} (too|as well)( please)?\W*", clause)
    return bool(marked) and not _has_verb(clause.replace("please", "")) and "invoice" not in clause


def is_a_restriction(clause: str) -> bool:
    """Narrows to a thing and says nothing of it, as in "no, just the lamp"."""
    marked = re.fullmatch(r"((no|wait|sorry|actually|oh)\W+)*(just|only) (for )?(the|my) [\w ,]{1,60}\W*", clause)
    return bool(marked) and not _has_verb(clause.replace("please", "")) and not re.search("invoice|receipt", clause)


def _starts_a_clause(before: str, joint: str, piece: str, in_a_list: bool) -> bool:
    word, previous = joint.strip(_PUNCTUATION), {*words_of(before)[-1:]}
    punctuated, follows_a_clause = joint.strip() != word, _has_verb(before)
    opening = f"{word} {piece}".strip()
    if word == "not" and not punctuated:
        # "Refund the lamp not the mug", but not "it is not the one".
        return bool(re.match(r"(the|a|an|my|for)\b", piece)) and not previous & _VERBS and follows_a_clause
    if word in ("just", "only", "also", "if") and not punctuated:
        mid_phrase = previous & (_VERBS | _SUBJECTS | {"to", "not"})
        return word != "if" and _opens_with_verb(piece) and follows_a_clause and not mid_phrase
    if _EXCEPTION.match(opening) or word == "unless" or (re.match(r"(just|only) ", opening) and follows_a_clause):
        return True
    is_a_clause = _has_verb(piece) or piece.strip() in ("i", "we", "you")
    if word in ("so", "as", "since") and not punctuated:
        return is_a_clause and follows_a_clause and not previous & AUXILIARIES
    if punctuated and follows_a_clause and not in_a_list and len(words_of(piece)) > 1:
        return True  # No list of verbs is complete, and a list of things would end with "and".
    return is_a_clause and (follows_a_clause or (punctuated and _opens_with_verb(piece)))


def _opens_with_verb(text: str) -> bool:
    return bool({*words_of(text)[:1]} & (_VERBS | _SUBJECTS))


def _has_verb(text: str) -> bool:
    # "The hose I received" is one thing in a list, and no clause.
    words = words_of(re.sub(r"^((?:the|my|a|an) [\w -]{1,30}?) (?:that |which )?(?:i|you|we) \w+", r"\1", text))
    return any(
        word in _VERBS or (word.endswith("ed") and len(word) > 4 and before not in ("the", "a", "my"))
        for before, word in zip(["", *words], words, strict=False)
    )


def _without_signature(text: str) -> str:
    if (marker := _SIGNATURE.search(text)) and words_of(text[: marker.start()]):
        text = text[: marker.start()]
    if (sign_off := _SIGN_OFF.search(text)) and words_of(text[: sign_off.start()]):
        # A postscript can follow the name, so only short lines that ask nothing go.
        after = text[sign_off.end() :].splitlines()
        kept = [line for line in after if len(words_of(line)) > MAX_SIGNATURE_LINE_WORDS or _has_verb(line)]
        text = "\n".join([text[: sign_off.start()], *kept])
    return text
