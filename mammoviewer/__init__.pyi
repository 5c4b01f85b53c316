from mammoviewer.api.assessing import assess as assess
from mammoviewer.api.assessing import assess_study as assess_study
from mammoviewer.api.dataset import Dataset as Dataset
from mammoviewer.api.exporting import export_data as export_data
from mammoviewer.api.images import Image as Image
from mammoviewer.api.images import enhance as enhance
from mammoviewer.api.images import read_image as read_image
from mammoviewer.api.importing import import_data as import_data
from mammoviewer.api.models import load_model as load_model
from mammoviewer.api.packs import merge_pack as merge_pack
from mammoviewer.api.packs import write_pack as write_pack
from mammoviewer.api.phantoms import write_phantom as write_phantom
from mammoviewer.api.projects import OpenProject as OpenProject
from mammoviewer.api.projects import open_project as open_project
from mammoviewer.api.reviewing import review_queue as review_queue
from mammoviewer.api.training import evaluate as evaluate
from mammoviewer.api.training import evaluate_model as evaluate_model
from mammoviewer.api.training import train as train
from mammoviewer.api.trusting import trust as trust
from mammoviewer.errors import Refusal as Refusal
from mammoviewer.errors import UserError as UserError

__version__: str
