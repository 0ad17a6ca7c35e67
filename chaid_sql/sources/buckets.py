"""URLs of buckets, and the credentials that they or the environment hold."""

import os
import re
from typing import Any
from urllib.parse import parse_qsl, unquote

from chaid_sql.model.errors import InputError

# Azure's container@account has no colon, so it is not taken for a key and a secret.
_URL = re.compile(
    r"(?i)(?P<scheme>s3a?|gs|gcs|az|abfss?)://(?:(?P<key>[^/@:]*):(?P<secret>[^@]*)@)?(?P<path>.*?)(?:\?(?P<query>\w+=.*))?"
)
_SECRET_VARIABLES = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AZURE_STORAGE_ACCOUNT_KEY")


def is_bucket(url: str) -> bool:
    return bool(_URL.fullmatch(url))


def public_url(url: str) -> str:
    """Return a URL without its credentials and its query."""
    parts = _parts(url)
    return f"{parts['scheme']}://{parts['path'].rstrip('/')}"


def key_of(url: str) -> str:
    """Return a URL's bucket and path, as a pyarrow filesystem names them."""
    return re.sub(r"^([^/@]*)@[^/]*", r"\1", _parts(url)["path"])


def s3_settings(url: str) -> dict[str, str]:
    """Return what an S3 URL or the environment says, under pyarrow's names. For any other URL it is nothing."""
    if not url.lower().startswith("s3") or not is_bucket(url):
        return {}
    parts, variable = _parts(url), os.environ.get
    query = dict(parse_qsl(parts["query"]))
    endpoint = query.get("endpoint_override") or variable("AWS_ENDPOINT_URL_S3") or variable("AWS_ENDPOINT_URL")
    if endpoint and "://" not in endpoint:
        endpoint = f"{query.get('scheme', 'https')}://{endpoint}"
    settings = {
        "access_key": unquote(parts["key"]),
        "secret_key": unquote(parts["secret"]),
        "endpoint_override": endpoint,
        # Without a region the libraries would ask Amazon about a bucket that lives elsewhere.
        "region": query.get("region") or ((variable("AWS_REGION") or "us-east-1") if endpoint else None),
    }
    return {name: value for name, value in settings.items() if value}


def filesystem_of(url: str) -> Any:
    """Return a pyarrow filesystem, which finds credentials as the vendor's own tools do."""
    from pyarrow import fs

    parts = _parts(url)
    scheme, bucket = parts["scheme"].lower(), parts["path"].partition("/")[0]
    if scheme.startswith("s3"):
        settings: dict[str, Any] = s3_settings(url)
        return fs.S3FileSystem(**settings | {"region": settings.get("region") or fs.resolve_s3_region(bucket)})
    if scheme != "az":
        return fs.FileSystem.from_uri(f"{'gs' if scheme == 'gcs' else scheme}://{bucket}?{parts['query']}")[0]
    if not (account := os.environ.get("AZURE_STORAGE_ACCOUNT_NAME")):
        raise InputError("An az:// path needs the account's name in the variable AZURE_STORAGE_ACCOUNT_NAME.")
    return fs.AzureFileSystem(account, account_key=os.environ.get("AZURE_STORAGE_ACCOUNT_KEY"))


def without_keys(message: str, url: str) -> str:
    """Take every key that is known out of a library's message."""
    secrets = [os.environ.get(name, "") for name in _SECRET_VARIABLES]
    if is_bucket(url):
        parts = _parts(url)
        secrets += [parts["query"], parts["key"], parts["secret"], unquote(parts["secret"])]
    for secret in filter(None, secrets):
        message = message.replace(secret, "***")
    return message


def _parts(url: str) -> dict[str, str]:
    match = _URL.fullmatch(url)
    assert match
    return match.groupdict("")
