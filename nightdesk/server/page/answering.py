"""Acting on the forms that answer questions: a sitting, one entry's answer, an undo, and an offered rule."""

from brief.text import plural
from fleet.bugs import explain
from fleet.errors import DeskError
from fleet.home import Home
from gate.model.roles import OWNER
from nightdesk.api import deciding, outcomes
from nightdesk.api.outcomes import EntryName, Outcome
from nightdesk.server.page import answer_form, rules
from nightdesk.server.page.answer_form import SentAnswers
from nightdesk.server.page.forms import FormFields, FormResult, parse_number


def handle_form(home: Home, form: FormFields) -> FormResult:
    if "undo" in form:
        return _undo(home, parse_number(form["undo"], "the batch to take back"))
    if "accept" in form or "decline" in form:
        return rules.handle_form(home, form)
    return commit(home, form, answer_form.read(form))


def commit(home: Home, form: FormFields, sent: SentAnswers) -> FormResult:
    """Carry out a form's answers. A note that did not reach its entry is kept, and so is all of a refused form."""
    if not sent.decisions and not sent.notes:
        return FormResult(problems=("No answer was chosen, so nothing was changed.",), kept=form)
    try:
        result = deciding.commit_sitting(home, OWNER, sent.decisions, notes=sent.notes)
    except DeskError as error:
        refusal = outcomes.of_refusal(home, f"Nothing was saved: {explain(error, home)}", sent.note_fields)
        return FormResult(outcomes=(refusal,), kept=form)
    unused_ids = [*result.changed, *result.not_merged]
    return FormResult(
        message=f"Settled {plural(len(result.settled), 'entry', 'entries')}." if result.settled else "",
        outcomes=tuple(outcomes.of_sitting(home, sent.decisions, result)),
        kept={name: form[name] for id in unused_ids for name in sent.note_fields.get(id, ())},
        undo_batch=result.undo_batch,
        has_merges=any(each.answer == "merge" and each.id in result.settled for each in sent.decisions),
    )


def drop(home: Home, id: str, version: int) -> FormResult:
    """Drop one entry, from a form that has no other answer."""
    return commit(home, {}, SentAnswers([deciding.Decision(id, "drop", version)], [], {}))


def as_it_stands(home: Home, result: FormResult) -> FormResult:
    """Return a form's result for showing now. If its batch has been undone since, it says so and offers no Undo."""
    if result.undo_batch is None or not outcomes.is_taken_back(home, result.undo_batch):
        return result
    problem = "You have since taken these answers back, except any merge."
    return result._replace(undo_batch=None, problems=(*result.problems, problem))


def _undo(home: Home, batch_number: int) -> FormResult:
    remarks: list[str] = []
    try:
        restored = deciding.undo(home, OWNER, remarks.append, batch_number)
    except DeskError as error:
        return FormResult(outcomes=(outcomes.of_refusal(home, f"Not undone: {explain(error, home)}"),))
    names = tuple(EntryName(entry["id"], entry["project"], entry["title"]) for entry in restored)
    return FormResult(
        message=f"Took back {plural(len(restored), 'answer')}.",
        problems=tuple(remarks),
        outcomes=(Outcome("As before you answered", names),),
    )
