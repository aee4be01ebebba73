"""Putting the process together: the folder, the home, Django and the server."""

from collections.abc import Callable
from pathlib import Path

from django.apps import apps
from platformdirs import user_data_path

from earlyrisk.errors import InputError
from earlyrisk.homes.embedded import EmbeddedHome
from earlyrisk.homes.folder import Folder
from earlyrisk.homes.home import Home
from earlyrisk.homes.writer import Rules
from earlyrisk.models.bundle import Model
from earlyrisk.settings import Place, WebSettings
from earlyrisk.stream.worker import metrics
from earlyrisk.stream.worker.warm_up import warm_up
from earlyrisk.web.project import configure
from earlyrisk.web.records import open_records
from earlyrisk.web.server import run_server
from earlyrisk.web.service import Service


def serve(
    place: Place,
    web: WebSettings,
    model: Model,
    timezone: str | None = None,
    needs_opt_in: bool | None = None,
    on_start: Callable[[Service], None] | None = None,
) -> None:
    """Until stopped. Where `timezone` or `needs_opt_in` is None, the folder's last one holds."""
    folder = Folder(place.data or user_data_path("earlyrisk"))
    label = folder.prepare("kafka" if place.names_kafka else "embedded")
    with folder.served():
        configure(folder, label.secret_key, web)
        warm_up(model)
        home: Home
        if place.names_kafka:
            from earlyrisk.homes.kafka import KafkaHome  # its clients are slow to load

            home = KafkaHome(place.servers, model, bool(needs_opt_in), web.partitions)
        else:
            home = EmbeddedHome(folder)
            home.adopt(model, timezone, needs_opt_in)
            needs_opt_in = home.rules()[0].needs_opt_in
            metrics.MODEL.labels(model.id, model.generation, "live").set(1)
            metrics.BUDGET.set(model.description.reference.budget or float("nan"))
        with home:
            if web.discourse_group and not needs_opt_in:
                raise InputError(
                    "those outside EARLYRISK_DISCOURSE_GROUP would be scored too; "
                    "set EARLYRISK_CONSENT=opt-in"
                )
            run_server(Service(home, folder, web), on_start)


def move_to_kafka(place: Place, web: WebSettings, partitions: int) -> tuple[Rules, Path]:
    """Returns how the workers must judge, and the model's file."""
    from earlyrisk.homes.moving import copy_to_kafka, forget_log

    assert place.data
    (folder := Folder(place.data)).used_label()
    folder.prepare("embedded")
    with folder.served(), open_records(place, web) as has_records:
        cursors = []
        if has_records:
            cursors = list(apps.get_model("web", "Cursor").objects.all())
        with EmbeddedHome(folder) as home, home.reading() as stored:
            rules, _ = home.rules()
            moved = copy_to_kafka(stored, place.servers, partitions, [c.place for c in cursors])
        forget_log(folder)
        for cursor in cursors:  # after a crash here, a follower would only read some alerts twice
            cursor.place = moved[cursor.place]
            cursor.save()
    return rules, folder.model_file(rules.model)
