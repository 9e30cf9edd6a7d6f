"""The dashboard (Panel) and the notebook widgets (ipywidgets). State and views, no maths."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
