"""Settings, each read from the environment variable HEMACAST_<NAME>."""

import os
from pathlib import Path

from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="HEMACAST_", env_ignore_empty=True, hide_input_in_errors=True
    )

    data_dir: Path = Field(default_factory=lambda: Path.home() / ".local/share/hemacast")
    database_url: str | None = Field(default=None, repr=False)
    broker_url: str | None = Field(default=None, repr=False)
    public_url: str | None = None
    metrics_token: SecretStr | None = None
    requests_per_second: float = Field(default=20_000, gt=0)
    training_threads: int = Field(default_factory=lambda: min(os.cpu_count() or 1, 6), ge=1)
    job_lease_seconds: float = Field(default=30, ge=1)
    demo: bool = False  # set by `serve --demo` for the processes that it starts

    def resolved_database_url(self) -> str:
        return self.database_url or f"sqlite:///{self._private_file('hemacast.db')}"

    def resolved_broker_url(self) -> str:
        return self.broker_url or f"sqla+sqlite:///{self._private_file('broker.db')}"

    def _private_file(self, name: str) -> Path:
        folder = self.data_dir.expanduser().resolve()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Opening a file that SQLite has open in this process would drop its locks.
        if not (folder / name).exists():
            (folder / name).touch(mode=0o600)
        return folder / name
