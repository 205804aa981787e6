"""A desk whose worker is a real agent, with a scratch HOME, made-up secrets and a scripted model."""

import base64
import json
import os
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

from tests.drain.child.agents.model import Refuse
from tests.tools import BIN, need

KEY = "made-up-api-key"


class Rig:
    def __init__(self, desk, model):
        self.desk, self.model, self.user = desk, model, Path(os.environ["HOME"])
        self.env = {"HTTPS_PROXY": model.url, "NO_PROXY": "127.0.0.1"}
        self.url = model.url
        need(self.name)
        desk.configure(sandbox="off")

    def hire(self, key=True, args=(), **keys):
        env, own_args = self.wiring()
        self.env |= env
        names = [*self.env, *([self.key_name] if key else [])]
        self.desk.configure(workers={"night": {"agent": self.name, "env": names, "args": [*own_args, *args], **keys}})

    def start(self, *words, **more):
        """The key is always in the desk's environment, named or not."""
        env = {"HOME": str(self.user), "PATH": f"{BIN}:/usr/bin:/bin", "TZ": "UTC", self.key_name: KEY}
        env |= self.desk.env() | self.env | more
        command = [sys.executable, "-P", "-m", "nightdesk", *(words or ["night"])]
        return subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def night(self, **more):
        with self.start(**more) as night:
            note, progress = night.communicate()
        assert night.returncode == 0, progress
        return note

    def tries(self):
        return [event["attempt"] for event in self.desk.events() if event.get("attempt")]

    def outcomes(self):
        return [attempt["outcome"] for attempt in self.tries()]

    def log(self):
        return (self.desk.home / self.tries()[-1]["log"]).read_text()

    def log_in(self):
        path = self.user / self.login_file
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(self.login()))
        return path


class Claude(Rig):
    name, key_name, login_file, token = "claude", "ANTHROPIC_API_KEY", ".claude/.credentials.json", "made-up-token"

    def wiring(self):
        return {"ANTHROPIC_BASE_URL": self.url, "CLAUDE_CODE_MAX_RETRIES": "0"}, []

    def login(self):
        tokens = {"accessToken": self.token, "refreshToken": "made-up-refresh", "expiresAt": 4e12}
        return {"claudeAiOauth": tokens | {"scopes": ["user:inference"], "subscriptionType": "max"}}

    def quota(self, resets_at):
        limit = {"status": "rejected", "reset": int(resets_at.timestamp()), "representative-claim": "five_hour"}
        headers = tuple((f"anthropic-ratelimit-unified-{name}", value) for name, value in limit.items())
        return Refuse(429, {"type": "rate_limit_error", "message": "limit"}, headers)


def jwt(expires):
    claims = {"exp": expires, "https://api.openai.com/auth": {"chatgpt_plan_type": "plus", "chatgpt_account_id": "a"}}
    return f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.made-up"


class Codex(Rig):
    name, key_name, login_file, token = "codex", "OPENAI_API_KEY", ".codex/auth.json", jwt(4_000_000_000)

    def wiring(self):
        provider = (
            f'{{name="scripted", base_url="{self.url}/v1", requires_openai_auth=true, '
            "request_max_retries=0, stream_max_retries=0}"
        )
        settings = [f"model_providers.scripted={provider}", "model_provider=scripted", "analytics.enabled=false"]
        settings.append(f'chatgpt_base_url="{self.model.url}"')
        return {}, [word for setting in settings for word in ("-c", setting)]

    def login(self):
        tokens = {"id_token": self.token, "access_token": self.token, "refresh_token": "made-up", "account_id": "a"}
        return {"tokens": tokens, "last_refresh": datetime.now(UTC).isoformat()}

    def quota(self, resets_at):
        return Refuse(
            429, {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": int(resets_at.timestamp())}
        )
