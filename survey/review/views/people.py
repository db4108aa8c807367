"""Participants, their answers, and the decisions about them."""

from collections import Counter
from dataclasses import replace
from statistics import median

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_http_methods

from mlpie.errors import InputError
from mlpie.regression.portable.cells import counted, tidy
from mlpie.runs.views.common import user_of
from survey.models.participant import STATUSES
from survey.review.conduct import FLAGS, conduct_by_person
from survey.review.models import MAX_REASON
from survey.review.records import ANSWER, PAIR, PERSON, SURVEY, TASK, Records
from survey.review.rows import outcome, responses
from survey.review.views.common import PAGE_SIZE, address, show, whole_number
from survey.taking import joining

NOUNS = {
    PERSON: "participant",
    ANSWER: "answer",
    SURVEY: "survey answer",
    PAIR: "pair",
    TASK: "task",
}
FILTERS = {
    "all": "Everyone",
    **{status: status.capitalize() for status in STATUSES},
    "flagged": "Flagged",
    **{key: name for key, (name, _) in FLAGS.items()},
    "excluded": "Excluded",
}


@require_http_methods(["GET", "POST"])
def people(request: HttpRequest, records: Records) -> HttpResponse:
    if request.method == "POST":
        return _decide(request, records)
    rows = records.people().prefetch_related("condition")
    if sought := tidy(request.GET.get("q", "")):
        rows = rows.filter(Q(code__icontains=sought) | Q(recruiter_id__icontains=sought))
    conduct = conduct_by_person(records)
    everyone = list(rows)
    for each in everyone:
        each.conduct = conduct[each.pk]
        flags = each.conduct.flags
        each.marks = {
            "all",
            each.status,
            *flags,
            "flagged" * any(flags),
            "excluded" * each.excluded,
        }
    counts = Counter(mark for each in everyone for mark in each.marks)
    shown = request.GET.get("show", "all")
    matching = [each for each in everyone if shown in each.marks]
    return show(
        request,
        records,
        "review_people",
        "people",
        page=Paginator(matching, PAGE_SIZE).get_page(request.GET.get("page")),
        filters=[(k, name, counts[k]) for k, name in FILTERS.items() if counts[k] or k == shown],
        shown=shown,
        sought=sought,
        flags=FLAGS.values(),
        max_reason=MAX_REASON,
    )


@require_http_methods(["GET", "POST"])
def person(request: HttpRequest, records: Records, code: str) -> HttpResponse:
    """``?answer=ID`` opens the page that holds that answer."""
    own = replace(records, person=get_object_or_404(records.study.participants, code=code).pk)
    if request.method == "POST":
        return _decide(request, own)
    who = own.people().get()
    answers = own.answers().order_by("pk")
    number = request.GET.get("page")
    if not number and (sought := whole_number(request.GET.get("answer"))):
        number = str(answers.filter(pk__lt=sought).count() // PAGE_SIZE + 1)
    page = Paginator(answers.select_related("pair"), PAGE_SIZE).get_page(number)
    rounds = {each.run_id or each.pk: each for each in own.rounds().select_related("part", "run")}
    for answer in page:
        answer.round = rounds[answer.run_id]
    items = list(own.items().select_related("round__part"))
    for item in items:
        item.outcome = outcome(item.identical, item.choice, item.own_side)
    times = answers.filter(retracted_at=None).exclude(think_ms=None)
    return show(
        request,
        records,
        "review_people",
        "person",
        person=who,
        conduct=conduct_by_person(own)[who.pk],
        thinking=median(times.values_list("think_ms", flat=True)) if times.exists() else None,
        responses=list(responses(own)),
        rounds=rounds.values(),
        page=page,
        items=items,
        pairs=own.listed_pairs().select_related("round__part"),
        tasks=own.tasks().select_related("round__part"),
        resumed=who.guest_links.exists(),
        decisions=own.decisions().select_related("participant")[:PAGE_SIZE],
        max_reason=MAX_REASON,
    )


@require_http_methods(["GET", "POST"])
def withdraw(request: HttpRequest, records: Records, code: str) -> HttpResponse:
    """For someone who asks the researcher to do it."""
    who = records.study.participants.filter(code=code).first()
    if who and request.method == "GET":
        context = {
            "question": f"Withdraw {who.code}{f' ({who.recruiter_id})' * bool(who.recruiter_id)}?",
            "loss": "This deletes their consent, their answers and all that was learnt from them, "
            "for good. To leave them out of the results only, exclude them instead.",
            "verb": "Withdraw and delete",
            "back": address(records, "review_person", code),
        }
        return render(request, "studies/confirm.html", context)
    if who:
        joining.withdraw(who)
    messages.success(request, f"Nothing is stored of {code} any more.")
    return redirect(address(records, "review_people"))


@require_GET
def log(request: HttpRequest, records: Records) -> HttpResponse:
    entries = records.decisions().select_related("participant")
    page = Paginator(entries, PAGE_SIZE).get_page(request.GET.get("page"))
    return show(request, records, "review_log", "log", page=page)


def _decide(request: HttpRequest, records: Records) -> HttpResponse:
    """The form names rows in one field for each subject of a decision."""
    form = request.POST
    action, researcher = form.get("action"), user_of(request).get_username()
    chosen = {
        subject: [*filter(None, map(whole_number, form.getlist(subject)))] for subject in NOUNS
    }
    try:
        if action not in ("exclude", "restore") or not any(chosen.values()):
            raise InputError("Tick what you want to exclude or restore.")
        changed = [
            counted(count, NOUNS[subject])
            for subject, ids in chosen.items()
            if (
                count := records.decide(
                    subject, ids, action == "exclude", form.get("reason", ""), researcher
                )
            )
        ]
    except InputError as error:
        messages.error(request, str(error))
    else:
        done = f"{action.capitalize()}d {' and '.join(changed)}."
        messages.success(request, done if changed else f"There was nothing to {action}.")
    return redirect(request.get_full_path())
