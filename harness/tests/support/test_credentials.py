import json

import pytest

from launchbench.support import credentials, strings

SECRET = "s3cr3tV4lu3"


@pytest.mark.parametrize(
    "text",
    [
        "fatal: https://ci:{}@host/x.git",
        "https://{}@host/x",
        "git+https://ci:a/{}@b@host/x@v1",
        "https://host/x?a=1&private_token={}&b=2",
        "https://host/x?sig={}",
        "Authorization: Basic {}",
        "-H 'PRIVATE-TOKEN: {}'",
        "curl -u ci:{} host",
        "tool --password {}",
        "Command '['twine', 'upload', '--password', '{}']' returned 1",
        "https://conda.example.org/t/{}/linux-64",
        "ci:{}@host",
        r"https:\/\/ci:{}@h",
        "https%3A%2F%2Fci%3A{}%40host",
        "Authorization: ApiKey {}",
        "token=b'{}'",
        "DEPLOY_KEY={}",
        "machine host login ci password {}",
        "-DAPI_KEY={}",
        '{{"password": "{}"}}',
        "ghp_{}0123456789abcdefghij",
        "-----BEGIN RSA PRIVATE KEY-----\n{}\n",
    ],
)
def test_a_credential_is_hidden_in_text_and_in_json(text):
    text = text.format(SECRET)
    assert SECRET not in credentials.hide(text)
    assert json.loads(credentials.hide_in_json(json.dumps({"a": [text]}))) == {"a": [credentials.hide(text)]}
    assert credentials.hide(credentials.hide(text)) == credentials.hide(text)


@pytest.mark.parametrize(
    "text",
    [
        "BM_lex/token:8/tokens=100000000",
        "test_lex[token=keyword]",
        "unexpected token: identifier",
        "ssh://git@host/x.git",
        "https://host:8080/package@1.0",
        "password_hash/1024",
        "t.py::TestToken::test_decode_large_payload",
        "t.py::TestAuthorization::test_header2",
        "t.py::TestPassword::test_hash_argon2",
        "BM_verify/signature:secp256k1",
    ],
)
def test_ordinary_text_stays(text):
    assert credentials.hide(text) == text


def test_a_secret_variable_is_hidden_wherever_it_turns_up(run_python):
    code = f"from launchbench.support import strings; print(strings.printable('a {SECRET} postgres'))"
    assert run_python(code, DEPLOY_TOKEN=SECRET, DB_PASSWORD="postgres") == "a *** postgres"


def test_no_cut_can_disguise_a_credential():
    text = f"https://ci:{SECRET * 4}@host/x"
    assert not any(SECRET in strings.shorten(text, most) for most in range(5, len(text)))
