"""Settings, each read from the environment variable HEMACAST_<NAME>."""

import difflib
import ipaddress
import os
import re
from datetime import tzinfo
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from dateutil.tz import tzlocal
from pydantic import (
    AfterValidator,
    BaseModel,
    Field,
    FilePath,
    IPvAnyNetwork,
    SecretStr,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from hemacast.errors import InvalidInput


def _check_address(url: str) -> str:
    if not re.fullmatch(r"https?://([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?(/[!-~]*)?", url, re.ASCII):
        raise ValueError("an address is written in full, such as https://host.example/path")
    return url


def _check_encrypted(address: str) -> str:
    url = urlsplit(address)
    if url.scheme != "https" and url.hostname not in ("localhost", "127.0.0.1", "::1"):
        raise ValueError("it needs https, or anyone on the network could supply signing keys")
    return address


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


_Address = Annotated[str, AfterValidator(_check_address)]
_SourceOfKeys = Annotated[_Address, AfterValidator(_check_encrypted)]


class CdsClient(BaseModel):
    """An EHR's public signing keys, or the addresses at which it publishes them, or both."""

    keys: list[dict[str, Any]] = []
    jku: list[_SourceOfKeys] = []

    @field_validator("jku", mode="before")
    @classmethod
    def _as_list(cls, given: object) -> object:
        return [given] if isinstance(given, str) else given


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="HEMACAST_", env_ignore_empty=True, hide_input_in_errors=True
    )

    data_dir: Path = Field(
        default_factory=lambda: Path.home() / ".local/share/hemacast",
        description="The folder for the SQLite files; by default ~/.local/share/hemacast. The "
        "demo uses demo/ inside it.",
    )
    database_url: str | None = Field(
        default=None,
        repr=False,
        description="postgresql://USER:PASSWORD@HOST/NAME or sqlite:////PATH. Without it, SQLite "
        "in the data folder is used.",
    )
    broker_url: str | None = Field(
        default=None,
        repr=False,
        description="redis://:PASSWORD@HOST:6379/0. Without it, `serve` runs a worker of its own.",
    )
    public_url: str | None = Field(
        default=None,
        description="The address that people and EHRs reach, such as "
        "https://hemacast.example.org. It may have a path.",
    )
    oidc_issuer: _SourceOfKeys | None = Field(
        default=None,
        description="The OpenID Connect provider, such as "
        "https://login.microsoftonline.com/TENANT-ID/v2.0. Without it, people sign in "
        "with a key.",
    )
    oidc_client_id: str | None = Field(
        default=None, description="The client id from Hemacast's registration at the provider."
    )
    oidc_client_secret: SecretStr | None = Field(
        default=None,
        description="The client secret, which is sent by HTTP Basic. Without it, Hemacast is a "
        "public client.",
    )
    oidc_scopes: str = Field(
        default="openid profile email",
        pattern=r"(^| )openid( |$)",
        description="The scopes to ask for. Add any that the claim with the roles needs.",
    )
    oidc_roles_claim: str = Field(
        default="roles",
        description="The ID token's claim that holds the roles. A dot reaches into an object, as "
        "in realm_access.roles.",
    )
    oidc_roles: dict[str, Literal["clinician", "admin"]] = Field(
        default={"clinician": "clinician", "admin": "admin"},
        description="JSON from each value of that claim to a role. Case matters, and the highest "
        "role counts.",
    )
    session_idle_minutes: float = Field(
        default=15, gt=0, le=480, description="How long a console session lasts without a request."
    )
    metrics_token: SecretStr | None = Field(
        default=None, description="A bearer token that opens /metrics and nothing else."
    )
    requests_per_second: float = Field(
        default=2_000, gt=0, description="The most that one account may send to one API process."
    )
    training_threads: int = Field(
        default_factory=lambda: min(os.cpu_count() or 1, 6),
        ge=1,
        description="The threads for each job; by default one for each core, up to 6.",
    )
    job_lease_seconds: float = Field(
        default=30,
        ge=1,
        description="How long a silent job stays with its worker. Keep the machines' clocks well "
        "within this of each other.",
    )
    cds_clients: dict[str, CdsClient] = Field(
        default={},
        repr=False,
        description="JSON from each trusted CDS Hooks issuer to where it publishes its keys, or "
        'to the keys, or both: {"https://ehr.example": {"jku": '
        '["https://ehr.example/jwks"], "keys": [JWK]}}.',
    )
    cds_fhir_servers: list[_Address] = Field(
        default=[],
        description="A JSON list of the FHIR servers from which a missing prefetch may be fetched.",
    )
    cds_fetch_seconds: float = Field(
        default=2,
        gt=0,
        le=60,
        description="The deadline for fetching one call's prefetch, and for fetching signing keys.",
    )
    cds_origins: list[str] = Field(
        default=[], description="A JSON list of the origins whose browsers may call CDS Hooks."
    )
    time_zone: ZoneInfo | None = Field(
        default=None,
        description="Such as Europe/Berlin, for the console and for the feed's times that have no "
        "offset. By default it is the machine's.",
    )
    retention_days: int | None = Field(
        default=None,
        ge=1,
        le=50_000,
        description="Removes predictions, results and outcomes after this many days. Without it, "
        "nothing is removed.",
    )
    hl7_testing: bool = Field(
        default=False,
        description="Also takes HL7 messages that are marked as training or debugging (MSH-11 T "
        "or D).",
    )
    mllp_port: int = Field(
        default=0,
        ge=0,
        le=65535,
        description="The port for the laboratory's feed, as --mllp-port gives it; 0 for no "
        "listener.",
    )
    mllp_host: str = Field(
        default="127.0.0.1",
        description="The feed's address. Once its peers are known by address or certificate, the "
        "default is the server's --host.",
    )
    mllp_allow: Annotated[list[IPvAnyNetwork], NoDecode] = Field(
        default=[],
        description="The only addresses and networks that may connect to the feed, as in "
        "10.0.4.7, 10.0.8.0/28.",
    )
    mllp_tls_certificate: FilePath | None = Field(
        default=None,
        description="A PEM file with the feed's certificate. The listener then speaks only TLS.",
    )
    mllp_tls_key: FilePath | None = Field(
        default=None, description="A PEM file with that certificate's key."
    )
    mllp_tls_client_ca: FilePath | None = Field(
        default=None,
        description="A PEM file with an authority that must have signed each peer's certificate.",
    )
    mllp_idle_seconds: float = Field(
        default=600,
        gt=0,
        description="A feed connection that completes no message in this time is closed.",
    )
    mllp_max_connections: int = Field(
        default=100,
        ge=1,
        description="The feed connections of one API process. Further ones are closed at once.",
    )
    mllp_send_to: str | None = Field(
        default=None, description="HOST:PORT of the receiver of the feed's assessments."
    )
    mllp_send_ca: FilePath | None = Field(
        default=None,
        description="A PEM file with the receiver's authority. Hemacast then sends over TLS, and "
        "shows the feed's certificate.",
    )
    demo: bool = False  # set by `serve --demo` for the processes that it starts

    @model_validator(mode="before")
    @classmethod
    def _refuse_misspelt_names(cls, given: object) -> object:
        """One would leave its default in force: no sign-in, say, or an empty database.

        A name that is like no setting may be another program's, as Kubernetes' HEMACAST_PORT is.
        """
        known = {name.upper() for name in cls.model_fields}
        parts = (variable.upper().partition("_") for variable in os.environ)
        named = {name for prefix, _, name in parts if prefix == "HEMACAST"}
        for name in sorted(named - known):
            for meant in difflib.get_close_matches(name, known - named, n=1, cutoff=0.86):
                raise ValueError(f"HEMACAST_{name} is no setting. Did you mean HEMACAST_{meant}?")
        return given

    @field_validator("mllp_allow", mode="before")
    @classmethod
    def _split_networks(cls, given: object) -> object:
        return re.findall(r"[^\s,\[\]\"']+", given) if isinstance(given, str) else given

    @field_validator("mllp_send_to")
    @classmethod
    def _check_receiver(cls, address: str | None) -> str | None:
        found = re.fullmatch(r"(?:[\w.-]+|\[[\da-fA-F:]+\]):(\d{1,5})", address or "", re.ASCII)
        if address and not (found and 0 < int(found[1]) < 2**16):
            raise ValueError("it is HOST:PORT, such as engine.example:6661")
        return address

    @model_validator(mode="after")
    def _check_mllp_peers(self) -> Self:
        if (self.mllp_tls_client_ca or self.mllp_tls_key) and not self.mllp_tls_certificate:
            raise ValueError("TLS for MLLP needs HEMACAST_MLLP_TLS_CERTIFICATE")
        if not self.knows_mllp_peers and not _is_loopback(self.mllp_host):
            raise ValueError(
                "MLLP has no authentication, so HEMACAST_MLLP_HOST needs HEMACAST_MLLP_ALLOW or "
                "HEMACAST_MLLP_TLS_CLIENT_CA"
            )
        return self

    @property
    def knows_mllp_peers(self) -> bool:
        return bool(self.mllp_allow or self.mllp_tls_client_ca)

    @property
    def receiver(self) -> tuple[str, int]:
        """The host and port of `mllp_send_to`."""
        host, _, port = (self.mllp_send_to or "").rpartition(":")
        return host.strip("[]"), int(port)

    @property
    def takes_test_messages(self) -> bool:
        return self.hl7_testing or self.demo

    @cached_property
    def zone(self) -> tzinfo:
        return self.time_zone or tzlocal()

    @field_validator("public_url")
    @classmethod
    def _check_public_url(cls, url: str | None) -> str | None:
        if url and not re.fullmatch(r"https?://[^/?#\s]+(/[\w.~-]+)*/*", url, re.ASCII):
            raise ValueError("it is an address such as https://hospital.example/hemacast")
        return url and url.rstrip("/")

    @property
    def public_path(self) -> str:
        """Where a proxy serves Hemacast: empty at the root, and with no final slash."""
        return urlsplit(self.public_url or "").path

    @model_validator(mode="after")
    def _check_provider(self) -> Self:
        needed = self.oidc_issuer, self.oidc_client_id, self.public_url
        if (self.oidc_issuer or self.oidc_client_id or self.oidc_client_secret) and not all(needed):
            raise ValueError(
                "OpenID Connect needs HEMACAST_OIDC_ISSUER, HEMACAST_OIDC_CLIENT_ID and "
                "HEMACAST_PUBLIC_URL, to which the provider sends people back"
            )
        return self

    @model_validator(mode="after")
    def _check_cds_clients(self) -> Self:
        if self.cds_clients and not self.public_url:
            raise ValueError("HEMACAST_CDS_CLIENTS needs HEMACAST_PUBLIC_URL, a token's audience")
        for issuer, client in self.cds_clients.items():
            if client.jku and not client.keys:
                continue
            import jwt  # Most commands need no cryptography.

            try:
                jwt.PyJWKSet.from_dict({"keys": client.keys})
            except jwt.PyJWTError:
                raise ValueError(f"HEMACAST_CDS_CLIENTS has no usable key for {issuer}") from None
        return self

    def resolved_database_url(self) -> str:
        return self.database_url or f"sqlite:///{self._private_file('hemacast.db')}"

    def resolved_broker_url(self) -> str:
        return self.broker_url or f"sqla+sqlite:///{self._private_file('broker.db')}"

    def _private_file(self, name: str) -> Path:
        folder = self.data_dir.expanduser().resolve()
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Opening a file that SQLite has open in this process would drop its locks.
            if not (folder / name).exists():
                (folder / name).touch(mode=0o600)
        except OSError as error:
            message = f"HEMACAST_DATA_DIR ({folder}) cannot be written: {error.strerror}."
            raise InvalidInput("bad_setting", message) from None
        return folder / name
