import json

from coref.document import Text
from ray_jobs.tracebacks import format_traceback, headline

NAME = "Zebu" + "lonia"
PRIVATE = [
    Text("notes-of-" + "Quill"[::-1], [[f"{NAME}'s", "space", "failed"]], ["Dr " + NAME[::-1]])
]


def caught(action, private=PRIVATE):
    try:
        action()
    except Exception as error:
        return format_traceback(error, private)


def test_private_words_leave_every_message_in_the_chain():
    def action():
        try:
            {}[NAME.upper()]
        except KeyError as error:
            text = PRIVATE[0]
            raise ValueError(f"lookup failed\nin {text.id} by {text.speakers}") from error

    text = caught(action)
    for secret in (NAME, NAME[::-1], "Quill"[::-1]):
        assert secret.lower() not in text.lower()
    assert "KeyError: '***'" in text
    assert "in action" in text
    assert headline(text) == "ValueError: lookup failed"


def test_public_text_is_left_alone():
    assert headline(caught(lambda: int(NAME), private=())).endswith(f"'{NAME}'")


def test_a_library_s_error_is_cleaned_too():
    assert NAME not in caught(lambda: json.loads("{}")[NAME])
