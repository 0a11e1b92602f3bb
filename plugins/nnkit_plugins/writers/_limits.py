"""The refusal that formats with a limit share."""

import nnkit


def check_count(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise nnkit.InputError(
            f"this makes {count:,} {things}, and the limit is {limit:,}: choose a coarser "
            "resolution, fewer times or another format"
        )
