"""What `mammoviewer doctor` found, and its text. The window shows it, so it imports no torch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ModelCheck:
    """One model's trial. What was not measured is None."""

    model: str
    cpu_seconds: float | None = None
    gpu_seconds: float | None = None
    difference: float | None = None
    remark: str = ""
    failed: bool = False


@dataclass(frozen=True)
class Diagnosis:
    """The facts of an installation, and what does not work in it."""

    versions: dict[str, str]
    device: dict[str, str]
    decoders: dict[str, str]
    folders: dict[str, str]
    models: list[ModelCheck]
    faults: list[str]

    @property
    def verdict(self) -> str:
        if self.faults:
            return f"These need attention: {', '.join(self.faults)}."
        compared = any(check.difference is not None for check in self.models)
        return "No fault was found." + " The GPU gives the CPU's results." * compared

    def text(self) -> str:
        sections = {
            "Versions": self.versions,
            "Device": self.device,
            "Decoders": self.decoders,
            "Folders": self.folders,
        }
        lines = []
        for title, facts in sections.items():
            lines += [title, *(f"  {name:<24} {fact}" for name, fact in facts.items()), ""]
        lines.append(f"{'Models on a phantom':<27}{'CPU':>9}{'GPU':>10}{'Difference':>12}")
        for check in self.models:
            times = f"{_time(check.cpu_seconds):>9}{_time(check.gpu_seconds):>10}"
            difference = "-" if check.difference is None else f"{check.difference:.0e}"
            lines.append(f"  {check.model:<25}{times}{difference:>12}  {check.remark}".rstrip())
        return "\n".join([*lines, "", self.verdict])


def _time(seconds: float | None) -> str:
    return "-" if seconds is None else f"{seconds * 1000:.0f} ms"
