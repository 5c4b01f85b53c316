"""The places of clusters of calcifications, as scored marks."""

from mammoviewer.domain.finding import Kind
from mammoviewer.models.tasks.detect import MarksTask
from mammoviewer.models.tasks.task import Input, Output

CLUSTERS = MarksTask(
    "calcifications",
    "Places of calcifications",
    ("other", "calcification"),
    "an outlined calcification finding",
    Input.IMAGE,
    output=Output.MARKS,
    kinds=(Kind.CALCIFICATION,),
    order=72,
)
TASKS = (CLUSTERS,)
