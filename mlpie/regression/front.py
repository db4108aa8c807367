"""A finished front, as the command and the estimator give it to their users."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from html import escape
from typing import TYPE_CHECKING, overload

from mlpie.regression.data import Data
from mlpie.regression.methods.memetic.probes import NEARBY_ROWS, nearby_rows
from mlpie.regression.model import Model
from mlpie.search.engine import Candidate

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Entry:
    """``shown`` is ``model`` with only as many digits as its R² and errors need."""

    model: Model
    shown: Model
    train_r2: float
    readability: float

    @property
    def size(self) -> int:
        """The nodes of f in a + b·f."""
        return self.model.formula.size


@dataclass(frozen=True, repr=False)
class Front(Sequence[Entry]):
    """The models from the most readable to the most accurate. It is a table in a notebook."""

    entries: tuple[Entry, ...]
    suggested: int

    @staticmethod
    def of(candidates: Sequence[Candidate], suggested: int, train: Data) -> "Front":
        """A log or a root loses its bars only if new rows near the known ones need none either."""
        nearby = dict(zip(train.names, nearby_rows(train.sample(NEARBY_ROWS).x), strict=True))
        entries = []
        for candidate in candidates:
            model = Model.of(candidate)
            exact, shown = (
                replace(each, formula=each.formula.marked(nearby, train.columns))
                for each in (model, model.rounded(train))
            )
            entries.append(Entry(exact, shown, candidate.quality, candidate.readability))
        return Front(tuple(entries), suggested)

    @overload
    def __getitem__(self, index: int) -> Entry: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Entry]: ...
    def __getitem__(self, index: int | slice) -> Entry | Sequence[Entry]:
        return self.entries[index]

    def __len__(self) -> int:
        return len(self.entries)

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(
            {
                "size": entry.size,
                "train_r2": entry.train_r2,
                "readability": entry.readability,
                "suggested": index == self.suggested,
                "model": str(entry.shown.whole),
            }
            for index, entry in enumerate(self)
        )

    def __repr__(self) -> str:
        rows = (
            f"{'*' if index == self.suggested else ' '}{index:3} {entry.size:5} "
            f"{entry.train_r2:9.3f}  {entry.shown.whole}"
            for index, entry in enumerate(self)
        )
        return "\n".join(["      size  train R²  model (* suggested)", *rows])

    def _repr_html_(self) -> str:
        rows = "".join(
            f"<tr><th>{index}{' (suggested)' * (index == self.suggested)}</th>"
            f"<td>{entry.size}</td><td>{entry.train_r2:.3f}</td>"
            f'<td style="text-align: left" title="{escape(str(entry.shown.whole))}">'
            f"{entry.shown.whole.mathml()}</td></tr>"
            for index, entry in enumerate(self)
        )
        head = "<tr><th></th><th>Size</th><th>Training R²</th><th>Model</th></tr>"
        return f"<table><thead>{head}</thead><tbody>{rows}</tbody></table>"
