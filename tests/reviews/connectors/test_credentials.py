import logging

import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from requests.adapters import HTTPAdapter

from pipelines.errors import HindcastError, InputError, RefusalError
from pipelines.reviews.connectors import addresses
from tests.reviews.connectors.loopback import Answer, Raw, Server
from tests.reviews.connectors.pulling import first_ids, review_ids
from tests.reviews.connectors.stores import pem, rsa_key

VARIABLES = {
    "app-store-connect": ("APP_STORE_CONNECT_KEY_FILE", "APP_STORE_CONNECT_KEY"),
    "google-play": ("GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_PLAY_KEY"),
}


@pytest.fixture
def key_file(store_with_key, tmp_path):
    (tmp_path / "key").write_text(store_with_key.key_text)
    return str(tmp_path / "key")


def assert_secret_not_in_error(secret, error):
    assert (error.__cause__, error.__context__) == (None, None)
    assert not any(secret[start : start + 24] in repr(error) for start in range(len(secret) - 23))


def test_key_file_overrides_the_path_variable_which_overrides_the_key_variable(store_with_key, clock, key_file):
    path, text = VARIABLES[store_with_key.store]
    environ = store_with_key.environ | {text: "not a key"}
    assert review_ids(clock.pull(store_with_key, environ=environ | {path: key_file})) == first_ids(25)
    assert review_ids(clock.pull(store_with_key, environ=environ | {path: "absent"}, key_file=key_file)) == first_ids(
        25
    )


def test_ids_in_the_settings_override_the_environment(connect, clock):
    environ = connect.environ | {"APP_STORE_CONNECT_KEY_ID": "OTHER", "APP_STORE_CONNECT_ISSUER_ID": "other"}
    assert review_ids(
        clock.pull(connect, environ=environ, key_id=connect.key_id, issuer_id=connect.issuer_id)
    ) == first_ids(25)


def test_an_individual_key_needs_no_issuer(connect, clock):
    connect.issuer_id = None
    assert review_ids(clock.pull(connect)) == first_ids(25)


def test_an_empty_issuer_setting_overrides_the_environment(connect, clock):
    environ, connect.issuer_id = connect.environ, None
    assert review_ids(clock.pull(connect, environ=environ, issuer_id="")) == first_ids(25)


def test_a_pem_may_have_its_line_breaks_escaped(connect, clock):
    connect.key_text = connect.key_text.replace("\n", "\\n")
    assert review_ids(clock.pull(connect)) == first_ids(25)


def test_only_the_given_environment_is_read(store_with_key, clock, monkeypatch):
    for name, value in store_with_key.environ.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=".*".join(["No key is set", *VARIABLES[store_with_key.store]])):
        clock.pull(store_with_key, environ={})


@pytest.mark.parametrize("variable", ["APP_STORE_CONNECT_KEY_ID", "APP_STORE_CONNECT_ISSUER_ID"])
def test_a_missing_id_is_named(connect, clock, variable):
    with pytest.raises(InputError, match=variable):
        clock.pull(connect, environ=connect.environ | {variable: ""})


@pytest.mark.parametrize("key", [rsa_key, lambda: ec.generate_private_key(ec.SECP384R1())])
def test_apple_takes_only_its_own_kind_of_key(connect, clock, key):
    connect.key_text = pem(key())
    with pytest.raises(InputError, match=r"\.p8"):
        clock.pull(connect)


@pytest.mark.parametrize(
    "change", [{"type": "external_account"}, {"private_key": 5}, {"client_email": None}, {"token_uri": ""}]
)
def test_google_takes_only_a_whole_service_account_key(play, clock, change):
    play.key_fields |= change
    with pytest.raises(InputError, match="GOOGLE_PLAY_KEY does not give a service account's key"):
        clock.pull(play)
    assert play.tokens.requests == []


def test_an_apple_key_is_refused_as_a_google_key(connect, play, clock):
    play.key_fields["private_key"] = connect.key_text
    with pytest.raises(InputError, match="GOOGLE_PLAY_KEY does not give a service account's key"):
        clock.pull(play)


def test_a_key_that_the_store_does_not_know_is_named(connect, play, clock):
    connect.key = ec.generate_private_key(ec.SECP256R1())
    with pytest.raises(InputError, match="Apple rejected the key from APP_STORE_CONNECT_KEY;"):
        clock.pull(connect)
    play.tokens.account = "another@project.invalid"
    with pytest.raises(InputError, match="Google rejected the key from GOOGLE_PLAY_KEY;"):
        clock.pull(play)
    assert (len(connect.requests), len(play.tokens.requests), clock.slept) == (2, 1, [])


def test_a_key_without_permission_is_not_retried(store_with_key, clock):
    store_with_key.fail(403)
    with pytest.raises(InputError, match="may not read this app's reviews"):
        clock.pull(store_with_key)
    assert len(store_with_key.requests) == 1


def test_a_disabled_api_has_its_own_message(play, clock):
    play.fail(Answer(403, {"error": {"errors": [{"reason": "accessNotConfigured"}]}}))
    with pytest.raises(InputError, match="enable it"):
        clock.pull(play)


def test_a_token_is_reused_until_it_expires(store_with_key, clock):
    store_with_key.fail(Answer(429, headers={"Retry-After": "4000"}), after=1)
    assert review_ids(clock.pull(store_with_key, client=clock.client(longest_wait=4000))) == first_ids(25)
    one, two, three, four = (request.token for request in store_with_key.requests)
    assert one == two != three == four


def test_a_token_that_is_refused_early_is_replaced(store_with_key, clock):
    store_with_key.fail(401, after=1)
    assert review_ids(clock.pull(store_with_key)) == first_ids(25)
    assert store_with_key.requests[1].token != store_with_key.requests[2].token


def test_an_assertion_is_signed_anew_after_a_wait(play, clock):
    play.tokens.fail(Answer(503, headers={"Retry-After": "4000"}))
    assert review_ids(clock.pull(play, client=clock.client(longest_wait=4000))) == first_ids(25)


def test_google_is_asked_for_a_token_and_for_nothing_else(play, clock, monkeypatch):
    sent, send = [], HTTPAdapter.send

    def only_to_the_stand_ins(adapter, request, **options):
        sent.append(request.url)
        assert request.url.startswith((f"{play.url}/", f"{play.tokens.url}/"))
        return send(adapter, request, **options)

    monkeypatch.setattr(HTTPAdapter, "send", only_to_the_stand_ins)
    play.key_fields["universe_domain"] = "elsewhere.invalid"
    assert review_ids(clock.pull(play)) == first_ids(25)
    assert [url for url in sent if not url.startswith(f"{play.url}/androidpublisher/")] == [f"{play.tokens.url}/token"]


def test_the_token_endpoint_is_tried_no_more_often_than_a_store(play, clock):
    play.tokens.fail(503, times=20)
    with pytest.raises(RefusalError, match="HTTP 503"):
        clock.pull(play, client=clock.client(attempts=3))
    assert (len(play.tokens.requests), clock.slept, play.requests) == (3, [1, 2], [])


@pytest.mark.parametrize("lifetime", ["a word that the server chose at will", [3599], 1e99])
def test_a_grant_with_a_malformed_lifetime_is_refused_without_quoting_it(play, clock, lifetime):
    play.tokens.fail(Answer(200, {"access_token": "ya29.a", "expires_in": lifetime}))
    with pytest.raises(RefusalError, match="no usable access token") as caught:
        clock.pull(play)
    assert_secret_not_in_error(str(lifetime), caught.value)


@pytest.mark.parametrize("granted", [{}, {"access_token": 5}, {"access_token": "two\nlines"}])
def test_a_grant_without_a_token_is_refused(play, clock, granted):
    play.tokens.fail(Answer(200, granted))
    with pytest.raises(RefusalError, match="no usable access token"):
        clock.pull(play)


def test_a_key_that_is_misplaced_or_damaged_is_not_shown_in_the_error(store_with_key, clock):
    path, text = VARIABLES[store_with_key.store]
    key = store_with_key.key_text
    mistakes = [
        ("key_file", {"key_file": f"/{key}"}),
        ("url", {"url": key}),
        (path, {"environ": store_with_key.environ | {path: key}}),
        (text, {"environ": store_with_key.environ | {text: key[:-90]}}),
    ]
    if store_with_key.store == "app-store-connect":
        mistakes += [("key_id", {"key_id": key}), ("issuer_id", {"issuer_id": key})]
    for setting, mistake in mistakes:
        with pytest.raises(InputError, match=setting) as caught:
            clock.pull(store_with_key, **mistake)
        assert_secret_not_in_error(key, caught.value)
    assert store_with_key.requests == []


@pytest.mark.parametrize(
    "echo",
    [
        lambda secret: Answer(401, {"error": {"message": secret}, "errors": [{"code": secret}]}),
        lambda secret: Answer(200, {"error": secret}),
        lambda secret: Answer(200, secret.encode()),
        lambda secret: Answer(302, headers={"Location": f"/{secret}"}),
        lambda secret: Raw([f"{secret}\r\n\r\n".encode()]),
        lambda secret: Raw([f"HTTP/1.1 500 {secret}\r\nbroken {secret}\r\n\r\n".encode()]),
        lambda secret: Raw([f"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n{secret}\r\n".encode()]),
    ],
)
def test_an_echoed_secret_reaches_no_message_or_log(connect, play, clock, caplog, echo):
    def secret(request):
        return request.form.get("assertion") or request.token

    caplog.set_level(logging.DEBUG)
    for store, server in ((connect, connect), (play, play.tokens)):
        server.fail(lambda request: echo(secret(request)), times=2)
        with pytest.raises(HindcastError) as caught:
            clock.pull(store, client=clock.client(attempts=1))
        assert_secret_not_in_error(secret(server.requests[-1]), caught.value)
        assert secret(server.requests[-1])[-24:] not in caplog.text


def test_a_redirect_is_not_followed(store_with_key, clock):
    with Server() as elsewhere:
        store_with_key.fail(Answer(307, headers={"Location": elsewhere.url}))
        with pytest.raises(RefusalError, match="redirect"):
            clock.pull(store_with_key)
    assert elsewhere.requests == []


def test_a_link_to_another_origin_gives_only_its_cursor(connect, clock):
    with Server() as elsewhere:
        connect.links_to = elsewhere.url
        assert review_ids(clock.pull(connect)) == first_ids(25)
    assert elsewhere.requests == []


def test_netrc_and_proxies_are_not_used_for_a_loopback_address(store_with_key, clock, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login someone password something")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with Server() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        assert review_ids(clock.pull(store_with_key)) == first_ids(25)
    assert proxy.requests == []


def test_plain_http_carries_no_credentials_off_this_machine(connect, play, feed, clock, monkeypatch):
    monkeypatch.setattr(addresses, "is_loopback", lambda _: False)
    for store in (connect, play):
        with pytest.raises(InputError, match="url would send credentials"):
            clock.pull(store)
    with pytest.raises(InputError, match="token_uri from GOOGLE_PLAY_KEY would send credentials"):
        clock.pull(play, url=play.url.replace("http", "https"))
    assert connect.requests == play.requests == play.tokens.requests == []
    assert review_ids(clock.pull(feed)) == first_ids(25)


def test_a_host_that_only_resembles_loopback_is_not_loopback():
    hosts = ["127.0.0.1", "[::1]", "LOCALHOST", "127.0.0.1.invalid", "localhost.invalid", "192.0.2.1"]
    assert [addresses.is_loopback(host) for host in hosts] == [True] * 3 + [False] * 3


@pytest.mark.parametrize(
    "url", ["{}", "ftp://{}", "http://user:word@{}", "http://{}?a=b", "http://{}\\x", "http://{}#"]
)
def test_a_url_must_be_plain(connect, clock, url):
    with pytest.raises(InputError, match="not a plain web address"):
        clock.pull(connect, url=url.format(connect.url.removeprefix("http://")))
