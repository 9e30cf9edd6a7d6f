from .exercises import checking as checking
from .publishing.page import publish as publish
from .server.app import page as page
from .views.dashboard import Dashboard as Dashboard
from .views.notebook import sliders as sliders
