from .compare import CompareView as CompareView
from .curves import CurvesView as CurvesView
from .gemb import GembView as GembView
from .health import HealthView as HealthView
from .imh import ImhView as ImhView
from .maps import MapView as MapView
from .results import ResultsView as ResultsView
from .takeaway import TakeawayView as TakeawayView
