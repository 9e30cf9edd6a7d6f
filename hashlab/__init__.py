"""Learning to hash: short binary codes under which similar items stay close."""

import lazy_loader

__version__ = "0.1.0"

# The public names are listed in __init__.pyi and load on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
