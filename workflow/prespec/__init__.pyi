from prespec.api import PredictionModel as PredictionModel
from prespec.api import StudyResults as StudyResults
from prespec.api import load_model as load_model
from prespec.api import load_plan as load_plan
from prespec.api import load_results as load_results
from prespec.api import run as run
from prespec.errors import Refusal as Refusal
from prespec.errors import RunFailure as RunFailure

__version__: str
