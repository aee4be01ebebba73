"""Which home a command means."""

from pathlib import Path

from earlyrisk.errors import InputError
from earlyrisk.homes.embedded import EmbeddedHome
from earlyrisk.homes.folder import Folder
from earlyrisk.homes.home import Home
from earlyrisk.models.bundle import load_model
from earlyrisk.settings import PARTITIONS, Place, Settings


def embedded_folder(place: Place) -> Folder | None:
    """None if the log is in Kafka. A folder that has a log of its own wins over --kafka."""
    if place.data is None:
        return None
    folder = Folder(place.data)
    label = folder.label()
    if place.names_kafka and (label is None or label.home == "kafka"):
        return None
    if label:
        folder.prepare("embedded")
    return folder


def servers_of(place: Place, option: str) -> Settings:
    """For what only Kafka has."""
    if embedded_folder(place):
        raise InputError(f"{option} needs Kafka, and a data folder has no such topic; leave it out")
    return place.servers


def open_home(
    place: Place,
    model_path: Path | None = None,
    needs_opt_in: bool = False,
    partitions: int = PARTITIONS,
) -> Home:
    """A folder knows its own model and rule of consent, and refuses to be given others."""
    if (folder := embedded_folder(place)) is None:
        from earlyrisk.homes.kafka import KafkaHome  # its clients are slow to load

        return KafkaHome(place.servers, model_path, needs_opt_in, partitions)
    folder.used_label()
    home = EmbeddedHome(folder)
    rules, _ = home.rules()
    if model_path and load_model(model_path).id != rules.model:
        raise InputError(
            f"{folder.path} is judged by the model {rules.model}; "
            "leave out --model, or restart `earlyrisk serve` with it"
        )
    if needs_opt_in and not rules.needs_opt_in:
        raise InputError(
            f"{folder.path} scores everyone who has not opted out; "
            "restart `earlyrisk serve` with --consent opt-in"
        )
    return home


def start_if_new(place: Place, model_path: Path | None, timezone: str, needs_opt_in: bool) -> None:
    """So that history can be published before `serve` first runs."""
    if (folder := embedded_folder(place)) and folder.label() is None:
        model = load_model(model_path)
        model.check_clock(timezone)
        folder.prepare("embedded")
        with EmbeddedHome(folder) as home:
            home.adopt(model, timezone, needs_opt_in)
