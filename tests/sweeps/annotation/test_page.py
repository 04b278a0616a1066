import pytest
from playwright.sync_api import expect

from coref.annotation.backlog import Backlog
from coref.annotation.hints import proposals, suggestions
from coref.annotation.model_labelling import open_to_model
from coref.annotation.storage.folder import read_notes
from coref.annotation.tasks import PassageReply, SpanReply, Task, links_of
from sweeps.annotation.app import create_app
from tests.serving import serving

pytestmark = pytest.mark.slow

expect.set_options(timeout=120_000)


def idle(page):
    page.locator(
        "body[aria-busy=false] #text:visible, body[aria-busy=false] .step"
    ).first.wait_for()
    return page


def press(page, *keys):
    for key in keys:
        idle(page).keyboard.press(key)
    idle(page)


def word(page, number):
    return page.locator(f"[data-word='{number}']")


def drag(page, first, last):
    word(idle(page), first).drag_to(word(page, last))


def confirm(page):
    """The page queries a passage that was confirmed in a hurry, as it may be here."""
    press(page, "c")
    if page.is_visible("#doubt"):
        press(page, "c")


def held_by(project, name):
    return next(task for task, holder in Backlog(project.progress()).claims if holder == name)


@pytest.fixture
def sign_in(open_page):
    def sign_in(client, name):
        page = open_page(str(client.base_url))
        page.evaluate("localStorage.removeItem('annotator')")
        page.goto(f"{client.base_url}?annotator={name}")
        page.get_by_role("button", name="Close").click()
        return idle(page)

    return sign_in


def test_questions_about_spans(start, open_page):
    project = start("--strategy", "cond-ent", "--m", "1", "--fine-tuning", "threshold")

    def replies():
        return [entry.reply for entry in project.progress().counted.values()]

    with serving(create_app(project, token="t" * 16)) as client:
        page = open_page(str(client.base_url))
        page.get_by_label("Name").fill("Ann")
        page.get_by_label("token").fill("t" * 16)
        page.keyboard.press("Enter")
        expect(page.locator("#rules")).to_contain_text("Take the whole phrase")
        page.fill("#notes", "<b>No dates</b>")
        idle(page).click("#save-notes")
        expect(page.locator("#notes-saved")).to_contain_text("Saved")
        assert (project.folder / "notes.txt").read_text() == "<b>No dates</b>"
        page.keyboard.press("Escape")

        task = held_by(project, "ann")
        text = project.raw(task.document)
        assert page.text_content("#text") == text.source
        assert page.locator("#text img, #text b").count() == 0
        assert page.inner_text("#title") == text.id
        asked = page.locator(".asked[data-word]").all_text_contents()
        assert asked == list(text.words[task.start : task.end + 1])
        offered = suggestions(project.assistant, project.progress(), task, task.span)
        word(page, offered[0][1]).click()
        assert not replies()
        press(page, "1")
        assert (replies()[0].antecedent, replies()[0].seconds > 0) == (offered[0], True)
        assert "linked to" in page.inner_text("#stored")
        press(page, "u", "ArrowLeft", "Shift+ArrowLeft", "Enter")
        assert [reply.antecedent for reply in replies()] == [(task.start - 2, task.start - 1)]

        task = held_by(project, "ann")
        drag(page, task.start - 1, task.end)
        press(page, "a")
        drag(page, 1, 3)
        page.click("#link")
        idle(page)
        assert (replies()[1].span, replies()[1].asked) == ((task.start - 1, task.end), task.span)

        # A second press, made the moment that the next question appears.
        page.evaluate("""new MutationObserver((_, observer) => {
            observer.disconnect();
            setTimeout(() => document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "n", bubbles: true})));
        }).observe(document.getElementById("text"), {childList: true})""")  # noqa: E501
        press(page, "n")
        page.route("**/api/answer", lambda route: (route.fetch(), route.abort()), times=1)
        press(page, "s")
        assert page.is_hidden("#problem") and "skipped" in page.inner_text("#stored")
        press(page, "f")
        answers = ["linked", "linked", "not-mention", "skip", "first-mention"]
        assert [reply.answer for reply in replies()] == answers
        assert (page.inner_text("#count"), page.inner_text("#cycle")) == (
            "4 of 10 labels",
            "Cycle 2, 5 to go",
        )

        press(page, "v")
        page.locator("#rows button", has_text="not a mention").click()
        press(page, "f")
        assert [reply.answer for reply in replies()] == [
            *answers[:2],
            "first-mention",
            *answers[3:],
        ]
        press(page, "u")
        assert [reply.answer for reply in replies()] == answers
        press(page, "y", *"ffffff")
        assert page.inner_text("#pause h1") == "The budget is spent"
        assert "corefsweep project model" in page.inner_text("aside")


def test_editing_a_passage_and_settling_a_disagreement(start, sign_in):
    flags = "--strategy", "whole-doc", "--k", "99", "--spans", "99", "--overlap", "1"
    project = start(*flags, "--held-out", "0")
    with serving(create_app(project)) as client:
        page = sign_in(client, "ann")
        task = held_by(project, "ann")
        proposed = proposals(project.assistant, project.progress(), task)
        assert page.locator(".passage .bracket.open").count() == sum(map(len, proposed)) > 5
        assert page.locator(".passage .e0, .passage .e1, .passage .e2").count()
        for _ in range(sum(map(len, proposed))):
            page.keyboard.press("Escape")
            page.keyboard.press("n")
            page.keyboard.press("x")
        press(page, "c")
        assert "Nothing is marked" in page.inner_text("#doubt")

        # By keyboard: an inner mention, an outer one after it, and one that is made longer.
        right, longer = "ArrowRight", "Shift+ArrowRight"
        press(page, "Escape", right, right, "m", "ArrowLeft", longer, longer, "m")
        press(page, right, right, "1", longer, "r")
        # By mouse: a new mention, linked to the outer one, and then one that is taken back.
        drag(page, 8, 9)
        page.click("#link")
        page.locator(".passage .bracket.open").first.click()
        page.click("#target")
        word(page, 12).click()
        page.click("#mark")
        press(page, "u", "u", "y")
        page.reload()
        assert idle(page).locator(".passage .bracket.open").count() == 4
        assert not project.progress().counted
        confirm(page)
        anns = (((0, 2), (8, 9)), ((1, 1), (4, 5)))
        assert [reply.clusters for reply in project.progress().confirmed] == [anns]

        following = held_by(project, "ann")
        assert following == Task(task.document, task.end + 1, following.end, "passage")
        word(page, following.start).click()
        press(page, "l")
        word(page, 1).click()
        press(page, "Enter")
        confirm(page)
        assert dict(project.progress().confirmed[1].links)[following.start, following.start] == (
            4,
            5,
        )
        press(page, "s")
        assert len(project.progress().answers.passages) == 2

        assert project.take("bo", 1, 600) == [task]
        project.answer(PassageReply(task=task, answer="confirmed", links=[((0, 2), None)]), "bo")
        press(page, "v")
        page.locator("#rows button", has_text="disagree").click()
        idle(page).get_by_role("button", name="Use bo's").click()
        confirm(page)
        assert project.progress().confirmed[0].clusters == (((0, 2),),)
        assert "is a mention in one answer, and none in another" in page.inner_text("#problem")
        assert "1 task labelled twice, 0 identically" in page.text_content("#figures")
        assert "0 disagreements" in page.text_content("#figures")


PASSAGES = "--strategy", "whole-doc", "--k", "999", "--spans", "999", "--held-out", "0"


def marked(page):
    return idle(page).locator(".passage .bracket.open").count()


def remove(page, count):
    for _ in range(count):
        for key in ("Escape", "ArrowRight", "n", "x"):
            page.keyboard.press(key)


def test_no_edit_is_lost_to_a_reload_an_undo_or_a_slow_server(start, sign_in):
    project = start(*PASSAGES, "--strategy", "passages(words=40)", "--m", "all")
    with serving(create_app(project)) as client:
        page = sign_in(client, "ann")
        confirm(page)
        (first,), proposed = project.progress().confirmed, marked(page)
        remove(page, 2)
        page.reload()
        for left in (proposed - 1, proposed, proposed):
            press(page, "u")
            assert marked(page) == left
        assert "no earlier edit" in page.inner_text("#problem")
        assert project.progress().confirmed == [first]
        press(page, "u")
        assert not project.progress().confirmed and marked(page) == first.size
        press(page, "y")
        page.reload()
        press(page, "y", "y")
        assert marked(page) == proposed - 2

        held = []
        page.route("**/api/answer", lambda route: held.append(route), times=1)
        page.keyboard.press("c")
        if page.is_visible("#doubt"):
            idle(page).keyboard.press("c")
        expect(page.locator("#waiting")).to_be_visible()
        remove(page, 1)
        for key in "1u":
            page.keyboard.press(key)
        assert page.locator(".passage .bracket.open").count() == proposed - 2
        held[0].continue_()
        expect(idle(page).locator("#waiting")).to_be_hidden()
        assert [reply.size for reply in project.progress().confirmed] == [first.size, proposed - 2]


def test_everybody_s_notes_are_kept(start, sign_in, run, tmp_path):
    rules = tmp_path / "rules.txt"
    rules.write_text("No dates.\nNo titles.\n")
    project = start("--notes", rules)
    with serving(create_app(project)) as client:
        ann, bo = sign_in(client, "ann"), sign_in(client, "bo")
        for page, notes in ((ann, "No dates.\nMark pets."), (bo, "No dates.\nNo titles.\nNo we.")):
            press(page, "?")
            page.fill("#notes", notes)
        press(bo, "Escape")
        for page in (ann, bo):
            if page is bo:
                press(bo, "?")
            idle(page).click("#save-notes")
            expect(page.locator("#notes-saved")).to_contain_text("Saved")
        assert "someone else" in bo.inner_text("#notes-saved")
        assert bo.input_value("#notes") == "No dates.\nNo we.\nMark pets."
    run("annotate", project.folder, "--notes", rules, "--no-page")
    assert read_notes(project.folder) == "No dates.\nNo we.\nMark pets."


def test_a_reopened_span_shows_its_boundaries_and_whether_it_is_settled(start, sign_in):
    project = start("--overlap", "1")
    (task,) = project.take("ann", 1, 600)
    spans = {"ann": (task.start - 1, task.end), "bo": (task.start - 2, task.end)}
    for name, span in spans.items():
        place = {"document": task.document, "span": span, "asked": task.span}
        project.answer(SpanReply(**place, answer="first-mention"), name)

    def reopen():
        press(page, "v")
        page.locator("#rows button").click()
        shown = idle(page).locator(".asked[data-word]").evaluate_all("x => x.map(y => y.dataset)")
        return page.inner_text("#versions h3"), (int(shown[0]["word"]), int(shown[-1]["word"]))

    with serving(create_app(project)) as client:
        page = sign_in(client, "cy")
        assert reopen() == ("Settling a disagreement", spans["ann"])
        said = [text.split(":", 1)[1] for text in page.locator(".version").all_inner_texts()]
        assert len(set(said)) == 2
        page.get_by_role("button", name="Use bo's").click()
        assert reopen() == ("Settled by cy", spans["bo"])
        press(page, "f")
    assert project.progress().counted[task].reply.span == spans["bo"]


def test_the_guide_is_for_the_task_on_show(start, pool, open_page):
    project = start("--k", "1", "--spans", "300", "--overlap", "0", texts=pool)
    with serving(create_app(project)) as client:
        page = open_page(f"{client.base_url}")
        page.get_by_label("Name").fill("Ann")
        page.keyboard.press("Enter")
        guide = idle(page).inner_text("#guide")
        assert all(x in guide for x in ("near miss", "Earlier text", "change it", "antecedent"))
        assert "Join" not in guide
        press(page, "Escape", "f")
        assert held_by(project, "ann").kind == "held-out" and page.is_visible("#guide")
        guide = page.inner_text("#guide")
        assert all(x in guide for x in ("near miss", "Link or Join", "nothing is filled in"))
        assert "antecedent" not in guide and "Earlier text" not in guide


def test_entities_look_unlike_each_other_and_large_text_fits(start, sign_in):
    project = start(*PASSAGES)
    (task,) = project.take("ann", 1, 600)
    # Entities of one mention take the numbers between those of twelve others.
    links = [((n, n), (n - 2, n - 2) if n % 3 == 2 else None) for n in range(36)]
    project.answer(PassageReply(task=task, answer="confirmed", links=links), "ann")
    with serving(create_app(project)) as client:
        page = sign_in(client, "ann")
        press(page, "v")
        page.locator("#rows button").click()

        def looks():
            return idle(page).evaluate("""[...Array(12).keys()].map((n) => {
                const style = getComputedStyle(document.querySelector(`[data-word='${3 * n}']`));
                return style.backgroundColor + style.borderBottomStyle;
            })""")

        before = looks()
        assert len(set(before)) == 12
        word(page, 0).click()
        press(page, "x")
        assert looks()[1:] == before[1:]

        drag(page, 0, 30)
        for size, width in (("200%", 1280), ("150%", 800), ("100%", 360)):
            page.set_viewport_size({"width": width, "height": 860})
            page.evaluate(f"document.documentElement.style.fontSize = '{size}'")
            cut = page.evaluate("""[document.body, ...document.querySelectorAll(
                "aside, aside button:not(.entity, .quoting) > span")]
                .filter((node) => node.scrollWidth > node.clientWidth).map((x) => x.innerText)""")
            assert not cut


def test_people_review_a_model_s_passages(start, sign_in):
    project = start(*PASSAGES, "--fine-tuning", "threshold")
    *_, usual, odd = tasks = open_to_model(project, "model:tiny", 2)
    proposed = proposals(project.assistant, project.progress(), usual)
    for task, clusters in zip(tasks, (proposed, [[odd.span]]), strict=True):
        reply = PassageReply(task=task, answer="confirmed", links=links_of(task, clusters))
        project.answer(reply, "model:tiny")
    with serving(create_app(project)) as client:
        page = sign_in(client, "ann")
        page.get_by_role("button", name="Review 2 model-labelled").click()
        assert marked(page) == 1 and held_by(project, "ann") == odd
        assert "by model:tiny" in page.inner_text("#prompt")
        word(page, odd.start).click()
        press(page, "r")
        confirm(page)
        assert project.progress().counted[odd].reply.clusters == (((odd.start, odd.start),),)
        assert held_by(project, "ann") == usual
        press(page, "u")
        assert len(project.progress().model_labelled) == 2
        assert "Label more" in page.inner_text("#verdict")
        assert "2 model-labelled passages" in page.text_content("#figures")
