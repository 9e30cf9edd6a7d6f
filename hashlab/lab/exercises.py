"""Telling a student whether an answer is right, without stopping the notebook."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def checking(*answers: object) -> Iterator[None]:
    """Run the assertions of an exercise, and print one line with the verdict.

    Parameters
    ----------
    *answers : object
        The student's values. An exercise counts as not answered while one of them is ``...``, or
        while the student's function raises ``NotImplementedError``.

    Examples
    --------
    >>> n_codes = 16
    >>> with checking(n_codes):
    ...     assert n_codes == 2**8, "Each further bit doubles the number."
    ✗ Not yet. Each further bit doubles the number.
    """
    is_blank, verdict = any(answer is ... for answer in answers), "✓ Right."
    try:
        yield
    except NotImplementedError:
        is_blank = True
    except AssertionError as error:
        verdict = f"✗ Not yet. {error}"
    except Exception as error:
        verdict = f"✗ Not yet. Your answer led to {type(error).__name__}: {error}"
    print("○ Not answered yet. Fill in the cell above, and run both." if is_blank else verdict)
