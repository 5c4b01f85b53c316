"""The rules that a reader pack holds."""

from mammoviewer.domain.pack_rules import ModelUse, PackRules
from mammoviewer.domain.serial import from_plain, to_plain
from mammoviewer.errors import UserError
from mammoviewer.project.store import Project

_RECORD = ("pack", "rules")


def rules_of(project: Project) -> PackRules:
    """The defaults, if it is no pack or one of an earlier release."""
    with project.database.decoding():
        return from_plain(project.records.get(*_RECORD, {}), PackRules)


def put_rules(pack: Project, rules: PackRules) -> None:
    pack.records.put(*_RECORD, to_plain(rules))


def require_models_allowed(project: Project) -> None:
    """Raises UserError if it is a pack whose reader may not now run a model over all of it."""
    reader = project.readers.get(project.records.get("pack", "reader", ""))
    allowed = rules_of(project).models
    if reader is None or allowed is ModelUse.ALWAYS:
        return
    if allowed is ModelUse.NEVER:
        raise UserError(f"{project.path}: is a reader pack that allows no models")
    if not all(project.readings.get(i.id, reader).summary.finished for i in project.images.all()):
        raise UserError(
            f"{project.path}: is a reader pack that allows models only once its images are done"
        )
