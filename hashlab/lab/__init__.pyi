from .dashboard import Dashboard as Dashboard
from .server import page as page
from .widgets import sliders as sliders
