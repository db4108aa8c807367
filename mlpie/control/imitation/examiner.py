"""Which of the fitted pupils of a Gymnasium task is to be tuned further."""

from collections.abc import Callable, Sequence

from mlpie.control.brains.formulas import FormulaController
from mlpie.control.imitation.outside import OutsideTeacher
from mlpie.formula import Shown
from mlpie.search.algorithms.base import fittest
from mlpie.search.algorithms.population import Member

CLOSE = 0.02  # Of a lead over doing nothing: a smaller loss is not worth more terms or digits.
MOST_EXAMINED = 3  # At one time.


class Examiner:
    """A first trial is short, so a pupil counts only once a longer one has confirmed it.

    ``tried`` gives formulas a trial of so many times the usual episodes, always the same ones.
    The longer one has that ``share``.
    """

    def __init__(
        self,
        teacher: OutsideTeacher,
        tried: Callable[[Sequence[Shown], float], list[Member]],
        share: float,
    ) -> None:
        task, self._tried, self._share = teacher.task, tried, share
        self._first_goal, self._goal = (
            teacher.mean_reward(task.trial_seeds(0, each)) for each in (1, share)
        )
        [idle] = tried([FormulaController.idle(task.ports).formulas], 1)
        self._floor = idle.reward
        self._confirmed: dict[Shown, Member] = {}

    def is_satisfied(self, pupils: Sequence[Member]) -> bool:
        """Whether one of them does about as well as the teacher."""
        hopeful = [each for each in pupils if each.reward >= self._near(self._first_goal)]
        examined = self._examined(hopeful) if hopeful else []
        return any(each.reward >= self._near(self._goal) for each in examined)

    def chosen(self, pupils: Sequence[Member]) -> Member:
        """The smallest of the best, with as few digits as its reward allows."""
        pupil = self._best(self._examined(pupils))[0]
        for digits in (1, 2):
            rounded = tuple(formula.rounded(digits) for formula in pupil.shown)
            [tried] = self._tried([rounded], self._share)
            if tried.reward >= pupil.reward - CLOSE / 4 * abs(pupil.reward - self._floor):
                return tried
        return pupil

    def _examined(self, pupils: Sequence[Member]) -> list[Member]:
        """All that have had the longer trial. The most promising of these pupils get it now."""
        for pupil in self._best(pupils)[:MOST_EXAMINED]:
            if pupil.shown not in self._confirmed:
                [self._confirmed[pupil.shown]] = self._tried([pupil.shown], self._share)
            if self._confirmed[pupil.shown].reward >= self._near(self._goal):
                break
        return list(self._confirmed.values())

    def _best(self, pupils: Sequence[Member]) -> list[Member]:
        """Those close to the best, the smallest first, and then the others by their reward."""
        ranked = fittest(list({each.shown: each for each in pupils}.values()), len(pupils))
        close = [each for each in ranked if each.reward >= self._near(ranked[0].reward)]
        return sorted(close, key=lambda each: each.size) + ranked[len(close) :]

    def _near(self, reward: float) -> float:
        return reward - CLOSE * abs(reward - self._floor)
