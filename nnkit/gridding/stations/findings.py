"""The list of everything that quality control dropped, merged, changed or distrusted."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

COLUMNS = ["action", "reason", "variable", "station", "x", "y", "time", "value", "line", "reports"]


@dataclass
class Findings:
    """A collector, which each step that has something to say is handed."""

    parts: list[pd.DataFrame] = field(default_factory=list)

    def add(self, action: str, reason: Any, rows: pd.DataFrame, **details: Any) -> None:
        """One finding for each row. The rows and `details` give whichever columns they have."""
        if len(rows):
            found = rows.assign(**{"reports": 1, **details}, action=action, reason=reason)
            self.parts.append(found[found.columns.intersection(COLUMNS)])

    def add_stations(self, action: str, reason: Any, rows: pd.DataFrame, **details: Any) -> None:
        """One finding for each station among the rows, with a count of its reports."""
        stations = rows.assign(reason=reason).groupby(
            [name for name in ("station", "x", "y") if name in rows], dropna=False, sort=False
        )
        first = stations.head(1).drop(columns="time", errors="ignore")
        self.add(action, first["reason"], first, reports=stations.size().to_numpy(), **details)

    def count(self, action: str, reason: str, reports: int, variable: str) -> None:
        """One finding for reports that are too ordinary to list singly."""
        if reports:
            self.add(action, reason, pd.DataFrame({"variable": [variable]}), reports=reports)

    def table(self) -> pd.DataFrame:
        found = pd.concat(self.parts, ignore_index=True) if self.parts else pd.DataFrame()
        return found.reindex(columns=COLUMNS).astype({"line": "Int64", "reports": "Int64"})
