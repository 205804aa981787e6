"""What counts as a secret, and how it is hidden."""

import base64
import html
import json
import shlex
import string
from urllib.parse import quote, quote_plus

import pytest

from fleet.process.log import Log
from fleet.secrets import in_files
from fleet.secrets.extract import in_variables
from fleet.secrets.mask import Mask
from tests.fleet.secrets.made_up import github_token, letters, private_key

PLAIN = letters(24)
ODD = f"{letters(9, 1)}'\"\\ &<é/+$%{letters(9, 2)}"


def mask_for(**variables):
    return Mask(in_variables(variables))


def in_base64(text, encode=base64.b64encode):
    return encode(text.encode()).decode()


SPELLINGS = {
    "as it is": str,
    "JSON": json.dumps,
    "JSON twice": lambda value: json.dumps(json.dumps(value)),
    "shell": shlex.quote,
    "repr": repr,
    "repr of bytes": lambda value: repr(value.encode()),
    "URL": lambda value: quote(value, safe=""),
    "form": quote_plus,
    "HTML": html.escape,
    "hex": lambda value: value.encode().hex(" ").upper(),
    "UTF-16": lambda value: value.encode("utf-16-le").decode("latin-1") if value.isascii() else value,
    "base64": in_base64,
    "base64, shifted by one": lambda value: in_base64(f"a{value}z"),
    "base64 for URLs, shifted by two": lambda value: in_base64(f"a:{value}", base64.urlsafe_b64encode),
    "wrapped base64": lambda value: in_base64("-" * 46 + value, base64.encodebytes),
}


@pytest.mark.parametrize("value", [PLAIN, ODD], ids=["plain", "odd"])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_secret_is_hidden_in_any_spelling_wherever_the_output_is_split(tmp_path, value, spelling):
    data = f"before {SPELLINGS[spelling](value)} after\n".replace(" ", "\n", 1).encode()
    mask = mask_for(API_TOKEN=value)
    whole = mask(data)
    assert whole.startswith(b"before\n") and whole.endswith(b" after\n") and b"***" in whole
    assert len(data) - len(whole) >= len(value) - 3
    log = Log(tmp_path / "log", mask)
    for byte in data:
        log.write(1, bytes([byte]))
    assert log.end_output().encode() == whole


def test_a_secret_in_an_endless_line_is_hidden(tmp_path):
    log = Log(tmp_path / "log", mask_for(API_TOKEN=PLAIN))
    data = f"{PLAIN} ".encode() * 4000
    for start in range(0, len(data), 4093):
        log.write(1, data[start : start + 4093])
    assert log.end_output() == "*** " * 4000


def test_a_secret_that_a_runner_shortened_is_hidden():
    said = f"assert '{PLAIN[:12]}...{PLAIN[-4:]}' == 'Bearer ab...{PLAIN[-13:]}', loading..."
    assert mask_for(API_TOKEN=PLAIN).text(said) == "assert '***' == 'Bearer ab***', loading..."


@pytest.mark.parametrize(
    "template",
    [
        "{}",
        "postgres://app:{}@db.invalid/app",
        "redis://:{}@localhost:6379/0",
        "https://{}@errors.invalid/42",
        "jdbc:mysql://db.invalid/app?user=app&password={}&ssl=true",
        "host=db user=app password={} dbname=app",
        "Server=db;Uid=app;Pwd={};Encrypt=yes",
        "app:{}@tcp(db:3306)/app",
        "-Xmx1g -Dstore.password={} -ea",
        "--registry x --token {}",
        "Authorization: Bearer {}",
        '{{"user": "app", "client_secret": "{}"}}',
        "https://chat.invalid/hooks/{}",
    ],
)
def test_a_credential_is_found_in_a_variable_of_any_name(template):
    assert mask_for(THING=template.format(PLAIN)).text(f"it is {PLAIN}.") == "it is ***."


@pytest.mark.parametrize(
    "setting",
    [
        "NODE_ENV=development",
        "AWS_REGION=eu-central-1",
        "TARGET=x86_64-unknown-linux-gnu",
        "DJANGO_SETTINGS_MODULE=shop.settings.testing",
        "NODE_OPTIONS=--max-old-space-size=4096",
        "ANTHROPIC_MODEL=claude-sonnet-4-5-20250929",
        "JAVA=/usr/lib/jvm/java-17-openjdk-amd64",
        "SSH_KEY=/home/ada/.ssh/id_ed25519",
        "TOKEN_URL=https://login.invalid/oauth2/v2/token",
        "DATABASE_URL=postgres://postgres:postgres@localhost:5432/shop_test",
        "PGPASSWORD=postgres",
        "GIT_AUTHOR_NAME=Ada Lovelace",
        "TOKENIZERS_PARALLELISM=disabled",
        "AUTH_PROVIDER=keycloak",
        "RUST_LOG=warn,my_crate=debug",
        "CLAUDE_CODE_MAX_OUTPUT_TOKENS=128000",
        "AUTH_REALM=master",
        "PASSWORD_HASHER=bcrypt",
        "NO_PROXY=localhost,127.0.0.1,*.s3.internal",
        "GOPRIVATE=git.invalid/acme/*,git.invalid/k8s/*",
        "JDK=/usr/lib/jvm/temurin-21.0.1+12-x86_64",
        "DATABASE_URL=mysql://root:shop_dev@localhost/shop_dev",
        "CLUSTER=k8s-e2e-staging",
        "BROKER=ec2-b2b-s3.internal:9092",
    ],
)
def test_an_ordinary_setting_is_no_secret(setting):
    name, _, value = setting.partition("=")
    assert in_variables({name: value}) == []


def test_a_password_that_is_a_word_is_hidden_only_where_a_value_stands():
    mask = mask_for(DB_PASSWORD="sunshine")
    prose = "The sunshine is warm: sunshines, def sunshine(), import sunshine"
    assert mask.text(prose) == prose
    assert mask.text("PW=sunshine\n'sunshine' app:sunshine@db\nsunshine\n") == "PW=***\n'***' app:***@db\n***\n"


FILES = {
    ".npmrc": "registry=https://mirror.invalid/\n//mirror.invalid/:_authToken={}\n",
    ".netrc": "machine mirror.invalid login builder password {}\n",
    "pip.conf": "[global]\nindex-url = https://builder:{}@mirror.invalid/simple\n",
    ".pypirc": "[pypi]\nusername = builder\npassword = {}\n",
    ".env": "NODE_ENV=development\nexport THING='{}' # builder\n",
    "service.json": '{{"name": "builder", "nested": {{"apiKey": "{}"}}}}',
    "credentials.toml": '[registry]\nname = "builder"\ntoken = "{}"\n',
    "hosts.yml": "mirror.invalid:\n  user: builder\n  oauth_token: {} # development\n",
    "settings.xml": "<server><username>builder</username><password>{}</password></server>",
    ".pgpass": "mirror.invalid:5432:*:builder:{}\n",
    "deploy": "{}\n",
}


@pytest.mark.parametrize("name", FILES)
def test_a_credential_is_found_in_a_folder_of_settings(tmp_path, name):
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep" / name).write_text(FILES[name].format(PLAIN))
    mask = Mask(in_files.in_paths([tmp_path, tmp_path / "missing"]))
    assert mask.text(f"builder development mirror.invalid {PLAIN}") == "builder development mirror.invalid ***"


def test_a_login_in_base64_and_a_keys_lines_are_found_in_files(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"auth": in_base64(f"ada:{PLAIN}"), "pem": private_key()}))
    mask = Mask(in_files.in_paths([tmp_path / "config.json"]))
    _, common_start, line, *_ = private_key().splitlines()
    assert mask.text(f"{PLAIN} {line} {common_start}") == f"*** *** {common_start}"


def test_versions_and_labels_in_a_folder_are_no_credentials(tmp_path):
    texts = {"jsonwebtoken": "^9.0.2", "password": "Your password", "password_hint": "Kennwort", "key": "customer"}
    (tmp_path / "data.json").write_text(json.dumps(texts))
    (tmp_path / "tokens.py").write_text("token = next_item\n")
    (tmp_path / "ci.yml").write_text("token: GITHUB_TOKEN\neos_token: <|endoftext|>\nsecret: client_secret\n")
    (tmp_path / "README").write_text("Enter your password before you go on.\n")
    assert in_files.in_paths([tmp_path]) == []
    (tmp_path / ".netrc").write_text("machine mirror.invalid login ada password sunshine\n")
    assert [secret.value for secret in in_files.in_paths([tmp_path / ".netrc"])] == ["sunshine"]


def test_the_likeliest_files_of_a_large_folder_are_read_first(tmp_path, monkeypatch):
    monkeypatch.setattr(in_files, "MAX_FILES", 3)
    for number in range(9):
        (tmp_path / f"{number}.json").write_text(json.dumps({"token": letters(20, number + 1)}))
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep" / ".netrc").write_text(f"password {PLAIN}")
    found = [secret.value for secret in in_files.in_paths([tmp_path])]
    assert (len(found), found[0]) == (3, PLAIN)


@pytest.mark.parametrize(
    "token",
    [
        github_token(),
        "glpat" + "-" + letters(20),
        "npm" + "_" + letters(36),
        "pypi" + "-AgEIcHlwaS5vcmc" + letters(60),
        "AK" + "IA" + letters(16, alphabet=string.ascii_uppercase + "234567"),
        "sk-ant" + "-api03-" + letters(93),
        "sk-proj" + "-" + letters(80),
        "xoxb" + "-2840175932-5820174639-" + letters(24),
        "sk_live" + "_" + letters(24),
        "AI" + "za" + letters(35),
    ],
    ids=lambda token: token[:4],
)
def test_a_well_known_token_is_hidden_unasked(token):
    assert Mask().text(f'"a\\n{token}" \x1b[31m{token}') == '"a\\n***" \x1b[31m***'


@pytest.mark.parametrize("write", [str, json.dumps, lambda key: key.replace("\n", "\n+    ")])
def test_a_private_key_is_hidden_unasked(write):
    shown = Mask().text(write(private_key()))
    assert "***" in shown and "-----END" in shown
    assert not any(line in shown for line in private_key().splitlines()[1:-1])


@pytest.mark.parametrize(
    "text",
    [
        "AK" + "IAIOSFODNN7EXAMPLE",
        "ghp" + "_" + "x" * 36,
        "ghp" + "_" + string.digits + string.ascii_lowercase,
        "ghp" + "_16C7e42F292c6912E7710c838347Ae178B4a",
        "sk-ant" + "-api03-put-the-key-of-the-team-here",
        "task-" + letters(48),
        "npm_config_registry_of_the_company_mirror",
        'if line == "-----BEGIN PRIVATE' + ' KEY-----":\n    return decode_the_following_lines(text)',
    ],
)
def test_an_example_or_a_placeholder_is_left_alone(text):
    assert Mask().text(text) == text
