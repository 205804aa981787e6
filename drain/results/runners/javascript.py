"""What node:test, Jest and Vitest share: one hook, which every Node process of the command loads first.

The hook is named in NODE_OPTIONS. A shim for `node` names it again, since a script may set that variable itself.
"""

import json
import shlex
import shutil
from pathlib import Path

from drain.results.model import RunSetup
from drain.results.records import write_shim

_HOOKS = Path(__file__).parent / "javascript_hooks"

# Under Node's permission model the hook cannot be read, and the command would fail for that alone.
_SHIM = """\
case " $* $NODE_OPTIONS " in
  *" --permission "* | *" --experimental-permission "*)
    NODE_OPTIONS=${NODE_OPTIONS#"$nd_option"} ;;
  *"$nd_option"*) ;;
  *) export NODE_OPTIONS="$nd_option $NODE_OPTIONS" ;;
esac"""


def prepare_hook(setup: RunSetup, env: dict[str, str]) -> None:
    """Copy the hook into the run's folder and make Node load it, unless another runner has done so."""
    # Coverage tools and transpilers leave alone what is in a node_modules.
    hooks = setup.shims / "node_modules" / "nightdesk"
    if hooks.exists():
        return
    hooks.mkdir(parents=True)
    for hook in _HOOKS.iterdir():
        shutil.copyfile(hook, hooks / hook.name)
    option = f"--require {json.dumps(str(hooks / 'preload.cjs'), ensure_ascii=False)}"
    settings = {
        "checkout": str(setup.checkout.resolve()),
        "folder": str(setup.folder),
        "shims": str(setup.shims),
        "option": option,
        "ownersClone": str(setup.owners_clone.resolve()) if setup.owners_clone else None,
        "only": _wanted_files(setup),
    }
    (hooks / "settings.json").write_text(json.dumps(settings))
    env["NODE_OPTIONS"] = f"{option} {env.get('NODE_OPTIONS', '')}".strip()
    write_shim(setup, env, "node", f"nd_option={shlex.quote(option)}\n{_SHIM}")


def _wanted_files(setup: RunSetup) -> dict[str, list[str]]:
    """Return the files that each runner must run. A runner that is not named runs everything.

    Files run whole, since a test may need what an earlier one in its file has left.
    """
    files: dict[str, set[str]] = {}
    for case in setup.only or ():
        files.setdefault(case.runner, set()).add(case.unit)
    return {runner: sorted(units) for runner, units in files.items()}
