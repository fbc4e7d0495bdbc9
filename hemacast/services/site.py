"""One hospital's installation, as a process holds it. Every service takes it first."""

from functools import partial

from hemacast.services.access_log import AccessLog
from hemacast.services.batches import Batches
from hemacast.services.broker import Broker
from hemacast.services.group_commit import GroupCommit
from hemacast.services.model_cache import ModelCache
from hemacast.services.recording import assess_and_record
from hemacast.services.turns import Turns
from hemacast.settings import Settings
from hemacast.store.database import Database


class Site:
    """Holds what lasts as long as a process. `setup.open_site` also upgrades the database."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(settings.resolved_database_url())
        self.models = ModelCache(settings.demo)
        self.access_log = AccessLog(self.database)
        self.broker = Broker(settings)
        self.assessments = GroupCommit(partial(assess_and_record, self.database, self.models))
        self.batches = Batches(settings, self.database, self.models)
        self.small_uploads, self.large_uploads = Turns(2, places=64), Turns(2, places=16)
        self.large_messages = Turns(2, places=64)
        self.reports = Turns(1, places=64)  # These run in a thread, beside the predictions.

    def close(self) -> None:
        self.access_log.close()
        self.database.close()
