"""An OpenID provider and an nginx proxy, each a real server on loopback."""

import shutil
import subprocess
import threading
from contextlib import contextmanager
from dataclasses import dataclass

import flask
import pytest
from authlib.integrations.flask_oauth2 import AuthorizationServer
from authlib.oauth2.rfc6749 import AuthorizationCodeGrant, ClientMixin
from authlib.oauth2.rfc7636 import CodeChallenge
from authlib.oidc.core import AuthorizationCodeMixin, OpenIDCode, UserInfo
from joserfc.jwk import KeySet, RSAKey
from werkzeug.serving import make_server

from tests.support.servers import is_listening, wait_for

_SIGN_IN_FORM = """<!doctype html><title>Provider</title>
<form method="post"><label>User <input name="sub"></label><button>Authorize</button></form>"""


def new_key():
    return RSAKey.generate_key(2048, auto_kid=True)


@dataclass
class _Client(ClientMixin):
    callback: str
    client_id = "hemacast"
    secret = "the client's secret"

    def get_client_id(self):
        return self.client_id

    def get_allowed_scope(self, scope):
        return scope

    def check_redirect_uri(self, redirect_uri):
        return redirect_uri == self.callback

    def check_client_secret(self, client_secret):
        return client_secret == self.secret

    def check_endpoint_auth_method(self, method, endpoint):
        return method == "client_secret_basic"

    def check_response_type(self, response_type):
        return response_type == "code"

    def check_grant_type(self, grant_type):
        return grant_type == "authorization_code"


class _Code(AuthorizationCodeMixin):
    def __init__(self, code, user, asked):
        self.code, self.user, self._asked = code, user, asked
        self.code_challenge = asked["code_challenge"]
        self.code_challenge_method = asked["code_challenge_method"]

    def get_redirect_uri(self):
        return self._asked["redirect_uri"]

    def get_scope(self):
        return self._asked["scope"]

    def get_nonce(self):
        return self._asked["nonce"]

    def get_auth_time(self):
        return None


class Provider:
    """Authlib's OpenID server. It insists on PKCE, a nonce and the client's secret."""

    def __init__(self):
        self.users, self.codes = {}, {}
        self.sign_with(new_key())
        self.server = make_server("127.0.0.1", 0, self._application(), threaded=True)
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    def settings(self, public_url):
        """Registers Hemacast, and gives its settings."""
        self._client = _Client(f"{public_url}/oidc/callback")
        client = {"oidc_client_id": _Client.client_id, "oidc_client_secret": _Client.secret}
        return {"public_url": public_url, "oidc_issuer": self.url, **client}

    def add_user(self, subject, **claims):
        self.users[subject] = claims

    def sign_with(self, key, published=None, **claims):
        """`claims` take the place of the right ones."""
        self._key, self._published, self.claims = key, published or key, claims

    def _application(self):
        app = flask.Flask("provider")
        server = AuthorizationServer(
            app,
            query_client=lambda name: self._client if name == _Client.client_id else None,
            save_token=lambda token, request: None,
            resolve_jwks=lambda: KeySet([self._key]),
        )
        server.provider = self
        server.register_grant(_Grant, [_IdTokens(self), CodeChallenge(required=True)])

        @app.get("/.well-known/openid-configuration")
        def discovery():
            paths = {
                "authorization_endpoint": "auth",
                "token_endpoint": "token",
                "jwks_uri": "keys",
            }
            return {"issuer": self.url} | {name: f"{self.url}/{to}" for name, to in paths.items()}

        @app.route("/auth", methods=["GET", "POST"])
        def authorize():
            grant, user = server.get_consent_grant(), flask.request.form.get("sub")
            if user is None:
                return _SIGN_IN_FORM
            known = user if user in self.users else None
            return server.create_authorization_response(grant_user=known, grant=grant)

        app.post("/token", endpoint="token")(lambda: server.create_token_response())
        app.get("/keys", endpoint="keys")(
            lambda: {"keys": [self._published.as_dict(private=False)]}
        )
        return app


class _Grant(AuthorizationCodeGrant):
    def save_authorization_code(self, code, request):
        self.server.provider.codes[code] = _Code(code, request.user, flask.request.args.to_dict())

    def query_authorization_code(self, code, client):
        return self.server.provider.codes.get(code)

    def delete_authorization_code(self, authorization_code):
        del self.server.provider.codes[authorization_code.code]

    def authenticate_user(self, authorization_code):
        return authorization_code.user


class _IdTokens(OpenIDCode):
    def __init__(self, provider):
        super().__init__(require_nonce=True)
        self._provider = provider

    def exists_nonce(self, nonce, request):
        return False

    def get_client_algorithm(self, client):
        return "RS256"

    def get_client_claims(self, client):
        return {"iss": self._provider.url}

    def get_authorization_code_claims(self, authorization_code):
        return super().get_authorization_code_claims(authorization_code) | self._provider.claims

    def generate_user_info(self, user, scope, claims):
        return UserInfo(sub=user, **self._provider.users[user])


@contextmanager
def running_provider():
    provider = Provider()
    thread = threading.Thread(target=provider.server.serve_forever, args=[0.05])
    thread.start()
    try:
        yield provider
    finally:
        provider.server.shutdown()
        provider.server.server_close()
        thread.join()


_NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{}}
http {{
    access_log access.log;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
    uwsgi_temp_path temp; scgi_temp_path temp;
    server {{
        listen 127.0.0.1:{port};
        location / {{ return 404; }}
        {location}
    }}
}}
"""
_LOCATION = """
location {path}/ {{
    proxy_pass {upstream};
    proxy_set_header X-Forwarded-For $remote_addr;
}}
"""


def nginx_configuration(port, location):
    return _NGINX.format(port=port, location=location)


@contextmanager
def running_nginx(folder, port, path, upstream):
    """It strips `path` if `upstream` ends with a slash."""
    if not (nginx := shutil.which("nginx") or shutil.which("/usr/sbin/nginx")):
        pytest.skip("nginx is not installed")
    location = _LOCATION.format(path=path, upstream=upstream)
    (folder / "nginx.conf").write_text(nginx_configuration(port, location))
    with subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            wait_for(lambda: is_listening(port), what="nginx")
            yield
        finally:
            process.terminate()
