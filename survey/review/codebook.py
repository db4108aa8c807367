"""The export's tables and what each column means. The files have these columns, in this order."""

from survey.models import Study
from survey.review.conduct import FAST_MS, FLAGS, HASTY_MS

NOTES = (
    "Times are in UTC. An empty cell means that nothing was recorded. In CSV, 1 is true and 0 is "
    "false, and an apostrophe precedes text that a spreadsheet would take for a formula."
)

_WHO = {
    "participant": "The participant's pseudonym, drawn at random.",
    "simulated": "They came by the test link: a bot, or a researcher trying the study.",
    "condition": "The condition's name in the protocol. For a person who takes all: their first.",
}
_WHERE = {
    **_WHO,
    "round": "1 for the first part that they saw, 2 for the second, and so on.",
    "table": "The part's name in the protocol.",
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
    "table_order": "Which order of the parts they were given, from 0.",
    "condition_order": "If everyone takes all conditions: which order of them, from 0.",
    "baseline_seed": "Which search of each baseline's pool they met, from 0.",
    "status": "completed, in progress, dropped out (away past the patience), or screened out.",
    "step": "The step that they had reached.",
    "consented_at": "When they consented.",
    "consent_version": "A digest of the consent text that they saw.",
    "last_seen_at": "Their last sign of life.",
    "finished_at": "When they completed the study, or were screened out.",
    "waiting_room_ms": "Their time in the waiting room.",
    "resumed_by_id": "Someone went on as them on another device, by the recruiter's id alone.",
    "answers": "Their answers to comparisons of any purpose, without those undone.",
    "timed": "Of those and their answers to your own pairs, how many have a thinking time.",
    "fast": f"Answers that took under {FAST_MS} ms.",
    "left": "Choices of the left formula, outside attention checks.",
    "right": "Choices of the right formula, outside attention checks.",
    "ties": "Answers of “Can't tell”, outside attention checks.",
    "checks": "Attention checks answered.",
    "checks_passed": "Attention checks passed.",
    "repeats": "Repeated pairs answered.",
    "repeats_same": "Repeated pairs that got the same verdict as before.",
    "unfocused": "Answers during which the page lost focus.",
    "tasks": "Comprehension tasks answered.",
    "tasks_right": "Those that were right.",
    "tasks_hasty": f"Those that took under {HASTY_MS} ms.",
    "ratings": "Rating scales answered.",
    "ratings_distinct": "How many different numbers they gave on those.",
    "clicks": "Answers to pairs and tasks of every kind, without those undone.",
    "clicks_timed": "Of those, how many have a thinking time.",
    "think_total_ms": "The sum of those thinking times.",
    "think_sd_ms": "Their standard deviation.",
    "elapsed_ms": "From consent to the last of those answers, by the server's clock.",
    **{f"flag_{key}": rule for key, (_, rule) in FLAGS.items()},
    "excluded": "A researcher excluded this person, and so all their answers.",
}
ROUNDS = {
    **_WHERE,
    "started_at": "When the round began.",
    "status": "The search's state: active, done, cancelled or failed. Empty with no search.",
    "answers_learnt": _LEARNT,
    "evaluations": "How many formulas the search had evaluated.",
    "yoked_to": "The participant whose models were the yoked rival, unless they have withdrawn.",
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
    "tau": "The percentile of readability near which both were taken. 0 is the most accurate.",
    "rival": "The other model's source: a search by size or by phi, or yoked, another person's.",
    "own": "The person's model, as shown.",
    "other": "The other model, as shown. Empty if it was that of someone who has withdrawn.",
    "own_whole": "The person's whole model with every digit. Empty if release 0.1 made the pair.",
    "other_whole": "The other whole model. For yes/no, both give log-odds; for a count, its log.",
    "own_seen": "How often they had been shown their model before, whatever its numbers.",
    "other_seen": "How often they had been shown the other model before.",
    "own_r2": "The share of deviance that the person's model explains on the training rows, by "
    "which the two were matched. Under least squares it is R².",
    "other_r2": "The same for the other model, on the training rows.",
    "own_test_r2": "Its R² on the held-out rows or, unless the target is a number, that share.",
    "other_test_r2": "The same for the other model.",
    "own_reward": "For a robot, in place of the R²: the reward by which the two were matched.",
    "other_reward": "The reward of the other controller.",
    "own_side": "Where the person's model stood: left or right.",
    "choice": "left, right, or tie for “equal”. Empty if it was not answered.",
    "outcome": "own, other or equal; identical (not asked) if only numbers or order differ.",
    **_HOW,
    "accepted": "It counts: it has an outcome, and neither it nor its giver is excluded.",
}
_STANDS = "It counts: it is answered, and neither it nor its giver is excluded."
PAIRS = {
    "item_id": "Unique.",
    **_WHERE,
    "position": "The pair's place in the round, from 1.",
    "left": "Your formula on the left, as shown.",
    "right": "Your formula on the right, as shown.",
    "left_group": "The left formula's group in your file.",
    "right_group": "The right formula's group.",
    "choice": "left, right, or tie for “Can't tell”. Empty if it was not answered.",
    **_HOW,
    "accepted": _STANDS,
}
TASKS = {
    "task_id": "Unique.",
    **_WHERE,
    "position": "The task's place in the round, from 1.",
    "set": "Its set in the round, from 1. A set has each kind of task on each of two formulas.",
    "kind": "value, direction, graph or importance.",
    "source": "Whose formula it was: own, size, phi or yoked, or its group in your file.",
    "rival": "The source of the set's other model. Empty for formulas from your file.",
    "formula": "As shown. Empty if it was the model of someone who has withdrawn.",
    "size": "The formula's number of nodes.",
    "phi": "The formula's φ. Higher is more readable.",
    "seen": "How often they had been shown the model before this set, whatever its numbers.",
    "content": "JSON: the inputs' values (given), the input that is varied, and the options.",
    "solution": "The index of the right option, from 0.",
    "response": "The index of the chosen option. Empty if it was not answered.",
    "correct": "The response is the solution.",
    "confidence": "From 1, a guess, to 4, certain.",
    **{
        name: meaning.replace("pair", "task") for name, meaning in _HOW.items() if name != "wait_ms"
    },
    "accepted": _STANDS,
}
RESPONSES = {
    **_WHERE,
    "question": "The question's key in the protocol. Round and table are empty outside a part.",
    "text": "The question.",
    "when": "screening, questions (at the start), before or after a part, or closing.",
    "value": "The option, number or text. Each of several options has a row. Empty if unanswered.",
    "accepted": "Its giver is not excluded.",
}
DECISIONS = {
    "decided_at": "When the researcher decided. The latest decision about a thing stands.",
    "researcher": "Their account's name.",
    "participant": _WHO["participant"],
    "subject": "person, answer, survey, pair or task.",
    "subject_id": "The answer_id, item_id or task_id. Empty for a person.",
    "action": "exclude or restore.",
    "reason": "The researcher's reason.",
}


def codebook(study: Study, identified: bool = False) -> dict[str, dict[str, str]]:
    """For each table, from its columns to their meanings."""
    recruiter = {"recruiter_id": "The id that the recruiter gave them."} if identified else {}
    questions = {
        key: f"Their answer to: {question.text}"
        for key, question in study.keyed_questions().items()
        if not question.in_each_part
    }
    return {
        "participants": {**PARTICIPANTS, **questions, **recruiter},
        "rounds": ROUNDS,
        "answers": ANSWERS,
        "survey": SURVEY,
        "pairs": PAIRS,
        "tasks": TASKS,
        "responses": RESPONSES,
        "decisions": DECISIONS,
    }
