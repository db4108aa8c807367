"""Every text of a participant's pages, in English. Protocols store the keys, so they last."""

from django.utils.translation import gettext_noop as _

TEXTS: dict[str, dict[str, str]] = {
    "Every page": {
        "skip": _("Skip to the content"),
        "continue": _("Continue"),
        "break": _("Need a break, or another device?"),
        "break_help": _(
            "Every answer is stored at once. Keep your personal link to yourself, and open it "
            "anywhere to go on from where you were."
        ),
        "personal_link": _("Your personal link"),
        "withdraw_link": _("Withdraw from the study"),
        "test_run": _("Test run. These answers are marked as simulated."),
        "too_many": _(
            "There have been too many attempts from your network. Try again in {minutes} min."
        ),
        "form_refused": _(
            "This form is out of date, or your browser refuses this site's cookies. Go back, "
            "reload the page and try again."
        ),
    },
    "Joining": {
        "consent": _("Your consent"),
        "agree": _("I have read this, and I agree to take part."),
        "agree_missing": _("Tick the box to take part."),
        "begin": _("Begin"),
        "disagree": _("If you do not agree, close this page. Nothing has been stored."),
        "id": _("Your participant id"),
        "id_help": _("The one that the site which sent you here gave you."),
        "id_invalid": _("An id has letters, digits and _ . @ + = - only."),
        "not_opened": _("This study has not opened yet."),
        "closed": _("This study is closed. Thank you for your interest."),
        "full": _("This study has all the participants it needs. Thank you for your interest."),
        "preparing": _("This study is being prepared. Please try again in a minute."),
        "try_again": _("Try again"),
        "already_begun": _("Have you already begun?"),
        "go_on": _("Continue where I was"),
        "last_page": _("Show my last page"),
        "welcome_back": _("Welcome back. You have taken part in this study before."),
        "was_it_you": _("Someone has taken part in this study in this browser. Was it you?"),
        "someone_else": _("No, I am someone else"),
    },
    "Questions": {
        "title_screening": _("Before you begin"),
        "title_questions": _("About you"),
        "title_before": _("Before the next part"),
        "title_after": _("About this part"),
        "title_closing": _("Some last questions"),
        "optional": _("You may leave this unanswered."),
        "required": _("Please answer this."),
        "invalid": _("Please choose one of the given answers."),
        "not_a_number": _("Please give a number."),
        "too_low": _("The least is {limit}."),
        "too_high": _("The most is {limit}."),
        "too_long": _("Please use at most {limit} characters."),
    },
    "Waiting": {
        "wait": _("Please wait a moment"),
        "wait_help": _(
            "Many people are taking part just now. Keep this page open: it goes on by itself when"
            " there is room. What you have done so far is stored."
        ),
        "place": _("Your place in line:"),
        "working": _("Working"),
    },
    "A part's introduction": {
        "part": _("Part {position} of {parts}:"),
        "predict": _("The formulas in this part try to predict {target}."),
        "control": _(
            "The formulas in this part are controllers: they turn what is sensed into what is done."
        ),
        "names_help": _(
            "The formulas use names like these, which are explained again wherever they appear."
        ),
        "start": _("Start"),
    },
    "Pairs": {
        "pair_question": _("Which is easier to understand?"),
        "formula": _("Formula {side}"),
        "easier": _("{side} is easier"),
        "choose": _("Choose {side}"),
        "tie": _("Can’t tell"),
        "equal": _("They are equal"),
        "undo": _("Undo"),
        "end_part": _("End this part"),
        "count": _("{answered} answered"),
        "count_of": _("{answered} of {goal} answered"),
        "count_of_least": _("{answered} of at least {goal} answered"),
        "pairs_between": _(
            "After {least} pairs you may end this part. It ends by itself after {most}."
        ),
        "pairs_exactly": _("This part has {most} pairs."),
        "last_pairs": _("The last pairs of this part."),
        "no_undo": _("These answers cannot be undone."),
        "check": _("To show that you are reading, choose formula {side} this time."),
        "names": _("What the names mean"),
        "indicator": _("1 if {column} is {level}, otherwise 0"),
        "days": _("days from {origin} to {column}"),
        "symbol_pdiv": _("a / b, with b kept at least 1e-09 away from zero"),
        "symbol_plog": _("the natural logarithm of |a| + 1e-09"),
        "symbol_less": _("1 if a is less than b, and else 0"),
        "finding_first": _("Finding the first formulas…"),
        "finding_next": _("Finding the next pair…"),
        "finding_last": _("Preparing the rest of this part: {percent}%"),
        "no_more_pairs": _("There are no more pairs. Please end this part."),
        "failed": _("Something went wrong on our side. Your answers are stored. End this part."),
        "too_few": _("Please answer at least {least} pairs."),
        "stale": _("That was no longer possible. The page now shows where you are."),
        "offline": _("The server cannot be reached. Your answers so far are safe; trying again…"),
        "disk_full": _("The server’s disk is full. Your answers so far are safe; trying again…"),
        "needs_script": _("This page needs JavaScript."),
    },
    "Practice": {
        "practice": _("Practice. These answers are not kept."),
        "practice_1": _("Choose the one that is easier for you."),
        "practice_2": _("There is no right or wrong answer."),
        "practice_3": _("If you cannot decide, choose “{tie}”."),
        "width": _("width"),
        "height": _("height"),
        "width_meaning": _("the width of a box"),
        "height_meaning": _("the height of a box"),
    },
    "Tasks": {
        "task": _("Task {number} of {count}"),
        "task_help": _(
            "These tasks have a right answer. Work it out or estimate it, without a calculator."
        ),
        "task_value": _("Which number is closest to the formula’s result for these inputs?"),
        "task_direction": _("What does the result do when {name} rises from {low} to {high}?"),
        "task_graph": _("Which graph shows the result as {name} goes from {low} to {high}?"),
        "task_importance": _(
            "One input at a time goes from one end of its range to the other. Which changes the "
            "result most?"
        ),
        "held": _("Meanwhile, the other inputs keep these values:"),
        "range": _("{name}, from {low} to {high}"),
        "rises": _("It rises"),
        "falls": _("It falls"),
        "stays": _("It stays the same"),
        "result": _("result"),
        "graph": _("Graph {number}. From left to right, the result is {values}."),
        "your_answer": _("Your answer"),
        "confidence": _("How sure are you?"),
        "confidence_1": _("I guessed"),
        "confidence_2": _("Not very sure"),
        "confidence_3": _("Fairly sure"),
        "confidence_4": _("Certain"),
    },
    "The end": {
        "thanks": _("Thank you"),
        "completed": _("You have completed the study, and all your answers are stored."),
        "screened": _("This study is looking for other participants, so it ends here for you."),
        "code": _("Your completion code"),
        "code_elsewhere": _(
            "This id has finished the study. Its code is shown on the device on which you took "
            "part, and at your personal link. If you have neither, ask the researcher."
        ),
        "return": _("Return to the site that sent you"),
        "return_help": _("That is how it learns that you have finished."),
        "keep_link": _("To withdraw later, keep this page’s address."),
        "shared": _("On a shared computer?"),
        "forget": _("Make this browser forget me"),
        "forgotten": _(
            "The study’s link no longer remembers you in this browser. You can close this page."
        ),
    },
    "Withdrawing": {
        "withdraw": _("Withdraw from the study?"),
        "withdraw_help": _(
            "This deletes all your answers from this server, and everything that was learnt from "
            "them. It cannot be undone."
        ),
        "withdraw_no_code": _("You will not get a completion code."),
        "withdraw_guest": _(
            "You came here by your id alone, which others may know, so nothing can be deleted "
            "from this page. Withdraw on the device on which you began, or ask the researcher to "
            "do it for you."
        ),
        "withdraw_button": _("Withdraw and delete my data"),
        "stay": _("Stay in the study"),
        "withdrawn": _("You have withdrawn"),
        "withdrawn_help": _(
            "Your answers, and everything that was learnt from them, are deleted. You can close "
            "this page."
        ),
        "gone": _("Nothing is stored for this link"),
        "gone_help": _(
            "If you withdrew, your data has been deleted. Otherwise, check that the address is "
            "whole, or open the study’s link again."
        ),
    },
}
