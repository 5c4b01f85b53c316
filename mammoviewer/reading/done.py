"""What marking an image as done does to its reading."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from mammoviewer.domain.reading import Reading, Role, Status, Summary
from mammoviewer.words import with_native_keys


def is_empty_consensus(reading: Reading) -> bool:
    """Marking one of these as done would overrule the readers' findings in passing."""
    return reading.reader.role is Role.CONSENSUS and reading.status is Status.UNREAD


def marked_not_done(reading: Reading) -> Summary:
    """One's own "clear" came from marking it done, and goes with it."""
    clear = reading.summary.clear and reading.reader.role is not Role.PERSON
    return replace(reading.summary, finished=False, clear=clear)


def marked_done(
    reading: Reading, others: Sequence[Reading], why_not_clear: Callable[[], str]
) -> tuple[Summary, str]:
    """The new summary, and what the reader should be told.

    Done with no finding means clear, except for someone who is checking off the truth.
    """
    summary, unread = reading.summary, reading.status is Status.UNREAD
    if is_empty_consensus(reading):
        return summary, with_native_keys(
            "Views with no consensus were left out. Ctrl+0 calls one clear"
        )
    if summary.finished and not unread:
        return summary, ""
    done = replace(summary, finished=True, clear=False)
    truth_shown = any(other.reader.role is not Role.PERSON for other in others)
    if unread and truth_shown and reading.reader.role is Role.PERSON:
        return done, "Checked off. The truth stands, and your own reading stays empty"
    if reading.lesions:
        return done, ""
    if why := why_not_clear():
        return done, f"Marked as done, but not as clear, as {why}"
    return replace(done, clear=True), ""
