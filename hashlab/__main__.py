"""``python -m hashlab``."""

from .cli import main

main()
