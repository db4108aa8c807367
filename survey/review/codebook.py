"""The export's tables and what each column means. The files have these columns, in this order."""

from survey.models import Study
from survey.review.conduct import FAST_MS, FLAGS

NOTES = (
    "Times are in UTC. An empty cell means that nothing was recorded. In CSV, 1 is true and 0 is "
    "false, and an apostrophe precedes text that a spreadsheet would take for a formula."
)

_WHO = {
    "participant": "The participant's pseudonym, drawn at random.",
    "simulated": "They came by the test link: a bot, or a researcher trying the study.",
    "condition": "The name of their condition in the protocol.",
}
_WHERE = {
    **_WHO,
    "round": "1 for the first table that they saw, 2 for the second, and so on.",
    "table": "The table's name in the protocol.",
}
_HOW = {
    "answered_at": "When the server stored the answer.",
    "think_ms": "Thinking time: from the pair's appearing to the answer, timed by the browser.",
    "wait_ms": "Waiting time: how long the browser waited for this pair.",
    "focus_losses": "How often the page lost focus meanwhile.",
    "excluded": "A researcher excluded this one answer.",
}
_LEARNT = "How many answers the estimator learnt from in this round."

PARTICIPANTS = {
    **_WHO,
    "table_order": "Which order of the tables they were given, from 0.",
    "status": "completed, in progress, or dropped out (away longer than the protocol's patience).",
    "step": "The step that they had reached.",
    "consented_at": "When they consented.",
    "consent_version": "A digest of the consent text that they saw.",
    "last_seen_at": "Their last sign of life.",
    "finished_at": "When they completed the study.",
    "waiting_room_ms": "Their time in the waiting room.",
    "answers": "Their answers to comparisons of any purpose, without those undone.",
    "timed": "Of those answers, how many have a thinking time.",
    "fast": f"Answers that took under {FAST_MS} ms.",
    "left": "Choices of the left formula, outside attention checks.",
    "right": "Choices of the right formula, outside attention checks.",
    "ties": "Answers of “Can't tell”, outside attention checks.",
    "checks": "Attention checks answered.",
    "checks_passed": "Attention checks passed.",
    "repeats": "Repeated pairs answered.",
    "repeats_same": "Repeated pairs that got the same verdict as before.",
    "unfocused": "Answers during which the page lost focus.",
    **{f"flag_{key}": rule for key, (_, rule) in FLAGS.items()},
    "excluded": "A researcher excluded this person, and so all their answers.",
}
ROUNDS = {
    **_WHERE,
    "started_at": "When the round began.",
    "status": "The search's state: active, done, cancelled or failed.",
    "answers_learnt": _LEARNT,
    "evaluations": "How many formulas the search had evaluated.",
}
ANSWERS = {
    "answer_id": "Unique, and growing in the order of answering.",
    **_WHERE,
    "pair_id": "Unique. A pair that was asked again after an undo has a new one.",
    "number": "A learn pair's place in its round, from 1. Another pair has that of the next one.",
    "purpose": "learn (it teaches the estimator), attention, repeat or validation.",
    "left": "The formula on the left, as shown.",
    "right": "The formula on the right, as shown.",
    "left_size": "The left formula's number of nodes.",
    "right_size": "The right formula's number of nodes.",
    "left_phi": "The left formula's φ. Higher is more readable.",
    "right_phi": "The right formula's φ.",
    "choice": "left, right, or tie for “Can't tell”.",
    "prediction": "The estimator's probability for the left, before it learnt this answer.",
    "expected": "The choice that passes an attention check, or that repeats the earlier verdict.",
    "repeats_number": "For a repeat, the number of the pair that it repeats.",
    **_HOW,
    "undone": "The participant took this answer back.",
    "accepted": "It counts: it is not undone, and neither it nor its giver is excluded.",
}
SURVEY = {
    "item_id": "Unique.",
    **_WHERE,
    "answers_learnt": _LEARNT,
    "position": "The pair's place in the round's blind survey, from 1.",
    "tau": "The percentile τ of the person's front from which their model was taken.",
    "rival": "What drove the search for the other model: size or phi.",
    "own": "The person's model, as shown.",
    "other": "The other model, as shown.",
    "own_r2": "The R² of the person's model on the training rows, by which the two were matched.",
    "other_r2": "The R² of the other model on the training rows.",
    "own_test_r2": "The R² of the person's model on the held-out rows.",
    "other_test_r2": "The R² of the other model on the held-out rows.",
    "own_reward": "For a robot, in place of the R²: the reward by which the two were matched.",
    "other_reward": "The reward of the other controller.",
    "own_side": "Where the person's model stood: left or right.",
    "choice": "left, right, or tie for “equal”. Empty if it was not answered.",
    "outcome": "own, other or equal; identical if the two read the same and were not asked.",
    **_HOW,
    "accepted": "It counts: it has an outcome, and neither it nor its giver is excluded.",
}
DECISIONS = {
    "decided_at": "When the researcher decided. The latest decision about a thing stands.",
    "researcher": "Their account's name.",
    "participant": _WHO["participant"],
    "subject": "person, answer or survey.",
    "subject_id": "The answer_id or the item_id. Empty for a person.",
    "action": "exclude or restore.",
    "reason": "The researcher's reason.",
}


def codebook(study: Study, identified: bool = False) -> dict[str, dict[str, str]]:
    """For each table, from its columns to their meanings."""
    recruiter = {"recruiter_id": "The id that the recruiter gave them."} if identified else {}
    questions = {
        key: f"Their answer to: {question.text}"
        for key, question in study.keyed_questions().items()
    }
    return {
        "participants": {**PARTICIPANTS, **questions, **recruiter},
        "rounds": ROUNDS,
        "answers": ANSWERS,
        "survey": SURVEY,
        "decisions": DECISIONS,
    }
