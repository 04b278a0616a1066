from playwright.sync_api import expect

from coref.formats.raw import as_raw
from sweeps.annotation.app import create_app
from tests.serving import serving


def idle(page):
    page.locator("body[aria-busy=false]").wait_for()
    page.locator("#question:visible, #pause-text:not(:empty):visible").wait_for()
    return page


def press(page, *keys):
    for key in keys:
        idle(page).keyboard.press(key)
    idle(page)


def test_labelling_by_keyboard_and_mouse(start, open_page):
    project = start("--strategy", "cond-ent", "--m", "1")

    def last():
        return project.progress().replies[-1]

    with serving(create_app(project)) as client:
        page = idle(open_page(str(client.base_url)))
        query = next(project.progress().open_queries())
        text, (begin, end) = as_raw(project.texts[query.document]), query.span
        assert page.text_content("#text") == text.source
        assert page.locator("#text img, #text b").count() == 0
        assert page.inner_text("#title") == text.id
        assert page.locator(".asked[data-word]").all_text_contents() == list(
            text.words[begin : end + 1]
        )

        suggested = project.assistant.suggestions(project.progress(), query.document, query.span)
        press(page, "1")
        assert (last().answer, last().antecedent) == ("linked", suggested[0])
        assert last().seconds > 0
        press(page, "u", "ArrowLeft", "Shift+ArrowLeft", "Enter")
        assert [reply.antecedent for reply in project.progress().replies] == [
            (begin - 2, begin - 1)
        ]

        page.drag_and_drop("[data-word='1']", "[data-word='3']")
        page.click("#link")
        idle(page)
        assert last().antecedent == (1, 3)

        other = idle(open_page(str(client.base_url)))
        other.dblclick("#none", delay=150)
        idle(other)
        press(page, "f")
        expect(page.get_by_role("alert")).to_contain_text("Not stored")
        assert page.inner_text("#asked") == other.inner_text("#asked")
        page.reload()
        press(page, "s")
        page.route("**/api/state", lambda route: route.abort(), times=1)
        press(page, "f")
        answers = [reply.answer for reply in project.progress().replies]
        assert answers == ["linked", "linked", "not-mention", "skip", "first-mention"]
        assert page.inner_text("#count") == "4 of 10 labels"
        assert "Cycle 2" in page.inner_text("#cycle")
        assert (
            page.inner_text("#changes") == f"{100 * project.progress().cycles[1].batch.change:.0f}%"
        )
        press(page, *"ffffff")
        assert page.inner_text("#pause-title") == "The budget is spent"


def test_marking_whole_documents(start, open_page):
    project = start("--strategy", "whole-doc")
    with serving(create_app(project)) as client:
        page = idle(open_page(str(client.base_url)))
        page.drag_and_drop("[data-word='0']", "[data-word='1']")
        press(page, "m", "f", "n", "f", "e")
    first, second, end = project.progress().replies
    later = [
        s
        for s in project.assistant.mentions(project.progress(), first.document)
        if s[0] or s[1] < 1
    ]
    assert (first.span, second.span, end.answer) == ((0, 1), later[1], "end")
    assert next(project.progress().open_queries()).document != first.document
