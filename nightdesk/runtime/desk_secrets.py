"""Every credential of a desk: its own, and those that its config hands to programs."""

import os
import re

from fleet.config.settings import Project, Settings, Worker
from fleet.home import Home
from fleet.process import proxies
from fleet.secrets.extract import in_variables
from fleet.secrets.in_files import in_grants, in_one_file
from fleet.secrets.values import Secret, is_worth_hiding


def find_all(home: Home, settings: Settings | None) -> list[Secret]:
    """Return the desk's secrets as they are now. Without settings, those are only the ones in the home's files."""
    found = _in_settings(settings) if settings else []
    found += in_one_file(home.secrets, "a credential from secrets.env")
    return found + in_one_file(home.page_key, "the page's key")


def _in_settings(settings: Settings) -> list[Secret]:
    granting: list[Project | Worker] = [*settings.projects, *settings.workers.values()]
    names = {name for section in granting for name in section.env}
    names.update(name for lens in settings.lenses.values() for name in lens.env)
    reads = [path for section in granting for path in section.reads]
    writes = [path for section in granting for path in section.writes]
    found = in_grants({name: os.environ.get(name, "") for name in names}, reads, writes)
    found += in_variables(proxies.addresses(os.environ))
    for worker in settings.workers.values():
        if worker.agent:
            from drain.child.agents.login import login_tokens  # The agents are slow to import.

            found += login_tokens(worker, {name: os.environ[name] for name in names if name in os.environ})
    for forge in settings.forges.values():
        token = os.environ.get(forge.token_env or "", "").strip()
        if is_worth_hiding(token):
            found.append(Secret(token, f"the value of {forge.token_env}"))
    return found + _in_addresses(settings)


def _in_addresses(settings: Settings) -> list[Secret]:
    """Return the logins and tokens in the URLs of the config."""
    addresses = [("notify", url) for url in settings.notify]
    addresses += [("heartbeat", settings.heartbeat or ""), ("source", settings.advisories.source or "")]
    addresses += [("url", project.url or "") for project in settings.projects]
    addresses += [("url", pack.url or "") for pack in settings.packs]
    found = []
    for key, address in addresses:
        found += in_variables({name: os.environ.get(name, "") for name in re.findall(r"\$\{(\w+)\}", address)})
        if "://" in address:
            found += [Secret(each.value, f"a credential from `{key}`") for each in in_variables({key: address})]
    return found
