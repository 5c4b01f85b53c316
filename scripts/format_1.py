"""Record the headers and the training data of the shipped format-1 models.

python -m scripts.format_1
"""

import argparse
import json

from safetensors import safe_open
from safetensors.numpy import save_file

from mammoviewer.models.format_1 import record_path
from mammoviewer.models.model_file import SUFFIX, header_checksum
from mammoviewer.models.seen import PUBLIC_KEY, SeenPatients
from mammoviewer.project.store import Project
from scripts.data_sets import add_data_option, project_of


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    with Project(project_of("CBIS-DDSM", parser.parse_args().data)) as project:
        seen = SeenPatients.of(project.images.in_split("train"), PUBLIC_KEY)
    headers = {}
    for path in sorted(record_path().parent.glob(f"*{SUFFIX}")):
        with safe_open(path, "numpy") as file:
            facts = json.loads(file.metadata()["mammoviewer"])
        if facts["version"] == 1:
            headers[facts["checksum"]] = header_checksum(facts)
    save_file(seen.to_arrays(), record_path(), {"headers": json.dumps(headers)})
    print(f"{record_path()}: {len(headers)} models, {len(seen.pictures)} pictures")


if __name__ == "__main__":
    main()
