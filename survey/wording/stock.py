"""The texts that a new study copies from its template, in English."""

from django.utils.translation import gettext_noop as _

TITLE = _("Which formulas are easy to understand?")
PAIRS = _(
    "You will see two formulas at a time. Choose the one that you find easier to "
    "understand. You need not work out whether either is correct: only your own "
    "impression counts."
)
PRACTICE = _(
    "A short practice comes first. If a pair tells you which side to choose, please do "
    "so: it checks that you are reading."
)
TASKS = _(
    "Afterwards come short tasks about single formulas, such as estimating a result or "
    "picking a graph. These have a right answer. Please use no calculator and no other "
    "help: we are testing the formulas, not you."
)
PURPOSE = _(
    "This study asks which mathematical formulas people find easy to understand. Taking "
    "part is voluntary."
)
STORED = _(
    "We store your answers, how long each takes, how often you leave the page, and the id"
    " from the site that sent you, if there is one. We store neither your name nor your "
    "IP address. Results are reported under a random code. Formulas that are found from "
    "your choices may be shown to other participants, with no word of whose they are."
)
STOPPING = _(
    "You can stop at any time. The link to withdraw, at the foot of every page, deletes "
    "all of that from this server, also after you have finished."
)
CARS_INTRODUCTION = _(
    "How far does a car go on a gallon of fuel? These formulas were fitted to real cars "
    "from 1970 to 1982."
)
FORMULAS = _("Formulas")
HOW_OFTEN = _("How often do you work with mathematical formulas?")
NEVER = _("Never")
DAILY = _("Every day")
HOW_HARD = _("How hard were the tasks?")
EASY = _("Very easy")
HARD = _("Very hard")
ANY_HELP = _("Did you use a calculator or other help? Your answer changes nothing for you.")
NO_YES = _("No\nYes")
COMMENTS = _("Is there anything that you would like to tell us?")
DEGREE = _("Which degree are you studying for?")
DEGREES = _("B.Sc.\nM.Sc.\nPh.D.\nNone of these")
CAR_COLUMNS = {
    "cylinders": _("number of cylinders"),
    "displacement": _("engine size, in cubic inches"),
    "horsepower": _("engine power, in horsepower"),
    "weight": _("weight of the car, in pounds"),
    "acceleration": _("seconds from 0 to 60 miles per hour"),
    "year": _("model year, from 70 to 82"),
    "origin": _("the maker's region"),
    "mpg": _("fuel economy, in miles per gallon"),
}
