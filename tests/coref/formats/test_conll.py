from dataclasses import replace

import pytest

from coref.document import Document
from coref.errors import CorpusError
from coref.formats import input_file, write_documents

SENTENCES = [
    [("Ann", "(1|(2)"), ("herself", "1)"), ("won", "-"), ("#1", "-")],
    [("#", "-"), ("She", "(1)"), ("left", "-")],
]
STORY = Document(
    "story",
    [[word for word, _ in sentence] for sentence in SENTENCES],
    clusters=[[(0, 1), (5, 5)], [(0, 0)]],
)


def story(row="story 0 {index} {word} {mentions}", header="#begin document (story); part 000"):
    sentences = (
        "\n".join(row.format(index=i, word=w, mentions=m) for i, (w, m) in enumerate(sentence))
        for sentence in SENTENCES
    )
    return "\n".join([header, "\n\n".join(sentences), "", "#end document", ""])


def column(*mentions):
    return "".join(f"word\t{field}\n" for field in mentions)


@pytest.mark.parametrize("separator", ["\t", " ", "    ", " \t"])
@pytest.mark.parametrize(
    "row",
    [
        "{word} {mentions}",
        "{word} NN {mentions}",
        "{word} {mentions} ",
        "{word} 0 {index} _ {mentions}",
        "{word} {index} 7 NN {mentions}",
        "{index} {word} {mentions}",
        "{index} {word} _ _ _ _ _ _ _ {mentions}",
        "story {index} {word} {mentions}",
        "story 0 {index} {word} {mentions}",
        "story 0 {index} {word} NN * - - - - * (ARG0*) {mentions}",
    ],
)
def test_layouts(read, row, separator):
    assert read(story(row.replace(" ", separator))) == [STORY]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("#end document\n", ""),
        lambda text: text.split("\n", 1)[1],
        lambda text: text.replace("\n", "\n\n"),
        lambda text: text.replace("\n\n", "\n"),
        lambda text: text.replace("|", ""),
        lambda text: text.replace("won", "won\r"),
        lambda text: text.replace(" ", "\t").replace("herself", "her\rself"),
        lambda text: text.replace("won -\n", "won -\r"),
        lambda text: text.replace("\n", "\t\n"),
        lambda text: text.replace("(1)", "(1*)"),
        lambda text: text.replace(" -\n", "\t\n"),
        lambda text: text.replace(" Ann ", " Ann NNP extra "),
        lambda text: text.replace(" (1)", "\t(1)"),
        lambda text: text.replace("(story); part 000", "story"),
        lambda text: text.replace("; part 000", "; "),
        lambda text: "# exported by a tool (2019)\n" + text,
    ],
)
def test_untidy_files_read_the_same(read, change):
    assert read(change(story())) == [STORY]


def test_parts_are_documents_with_or_without_headers(read):
    text = story() + story("story 2 {index} {word} {mentions}", "#begin document (story); part 002")
    headless = "\n".join(line for line in text.split("\n") if not line.startswith("#"))
    for variant in (text, text.replace("#end document\n", ""), headless):
        assert [(document.id, document.clusters) for document in read(variant)] == [
            ("story", STORY.clusters),
            ("story_part2", STORY.clusters),
        ]


def test_words_numbered_through_the_document_keep_their_sentences(read):
    assert read("1 a -\n2 b -\n\n3 c -")[0].sentences == (("a", "b"), ("c",))


def test_the_tenth_column_is_the_speaker(read):
    [document] = read(story("story 0 {index} {word} NN * - - - Mary_Ann * {mentions}"))
    assert document.speakers == ("Mary_Ann", "Mary_Ann")


def test_a_space_between_tabs_belongs_to_the_word(read):
    assert read("New York\t(1)\n{\t-")[0].words == ("New York", "{")


def test_a_mention_nests_inside_its_own_cluster(read):
    assert read(column("(1", "(1", "1)", "1)"))[0].clusters == (((0, 3), (1, 2)),)


def test_a_repeated_span_stays_in_the_first_cluster(read, caplog):
    assert read(column("(7)", "(3)|(7)", "(3)"))[0].clusters == (((0, 0), (1, 1)), ((2, 2),))
    assert "repeated mentions, kept in their first cluster only: 1" in caplog.text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (column("-", "(1", "-"), "line 2: a bracket opens"),
        (column("(1", "1)", "1)"), "line 3: a bracket closes"),
        (column("-", "-", "(Secret)"), "line 3: the last column is not coreference"),
        (story().replace("story 0 2 won", "Secret"), "line 4: this row lacks a column"),
        (story("story x {index} {word} {mentions}"), "line 2: cannot tell which column"),
    ],
)
def test_errors_name_the_line_and_quote_nothing(read, text, cause):
    with pytest.raises(CorpusError, match=f"input, {cause}") as error:
        read(text)
    assert "Secret" not in str(error.value)


def test_a_document_has_a_limit(read, monkeypatch):
    monkeypatch.setattr(input_file, "MAX_DOCUMENT_WORDS", 7)
    assert len(read(story() * 2)) == 2
    with pytest.raises(CorpusError, match="over the limit of 7 words"):
        read(column(*"-" * 8))


@pytest.mark.parametrize("separator", ["\t", " "])
def test_a_title_with_spaces_and_numbers_is_one_column(read, separator):
    row = separator.join(["Act 2 Scene", "0", "{index}", "{word}", "{mentions}"])
    assert read(story(row, "#begin document (Act 2 Scene); part 0"))[0].words == STORY.words


def test_ids_may_have_a_type_and_may_mark_the_words_inside(read):
    text = column("(place-1(PER-2)", "place-1", "place-1)", "(PER-2)")
    assert read(text)[0].clusters == (((0, 0), (3, 3)), ((0, 2),))
    with pytest.raises(CorpusError, match=r"line 3: .*an id is in no bracket"):
        read(column("(1)", "-", "1"))


def test_a_header_of_underscores_gives_way_to_the_file_name(read):
    assert read(story(header="#begin document (__); __"))[0].id == "input"


def test_stray_lines_between_documents_are_skipped_and_counted(read, caplog):
    text = "Exported on Monday\n" + story() + "checked (2019)\n" + story() + "total -\n"
    assert [document.words for document in read(text)] == [STORY.words] * 2
    assert "lines between documents skipped: 3 (first at" in caplog.text


def test_brackets_that_the_official_scorer_pairs_otherwise_are_reported(read, caplog):
    read(column("(1", "1)|(12", "12)|(2", "(2)|2)"))
    assert not caplog.text
    assert read(column("(1", "1)|(1", "1)"))[0].clusters == (((0, 1), (1, 2)),)
    assert "the official scorer pairs otherwise: 1" in caplog.text


def test_brackets_in_another_column_are_not_taken_for_no_mentions(read):
    with pytest.raises(CorpusError, match="coreference is in column 5, and belongs in the last"):
        read(story("story 0 {index} {word} {mentions} _"))


def test_a_semantic_role_before_an_empty_last_column_is_no_mention(read):
    assert read("d\t0\t0\tJo\t(ARG0*)\t\nd\t0\t1\tran\t(V*)\t\n")[0].clusters == ()


def test_rows_that_start_with_their_word_need_no_header(read):
    [document] = read(story("{word}\t0\t{index}\t_\t{mentions}").split("\n", 1)[1])
    assert (document.sentences, document.clusters) == (STORY.sentences, STORY.clusters)


def test_a_document_of_blank_words_is_reported(read, caplog):
    assert set(read(story("story 0 {index} _ {mentions}"))[0].words) == {"_"}
    assert "whose words, in column 4, are all blank: 1" in caplog.text


@pytest.mark.parametrize("before", ["", "d 0 "])
def test_multiword_rows_and_empty_nodes_are_no_words(read, mentions, before):
    rows = ["1 Eva (1)", "1.1 _ (1)", "2 va -", "", "1-2 Al (2)", "1 A -", "2 el -", "3-4 dela"]
    lines = [row and before + row for row in [*rows, "3 de -", "4 ella (1)"]]
    [document] = read("\n".join(["#begin document (d)", *lines]))
    assert document.sentences == (("Eva", "va"), ("A", "el", "de", "ella"))
    assert mentions(document) == [["Eva", "ella"], ["A el"]]
    changed = replace(document, clusters=[[(1, 1), (2, 2)]])
    assert read(write_documents([changed], "conll")) == [changed]
