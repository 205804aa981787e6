"""Stand-ins for the machine's schedulers, which keep their state in HOME."""

import os

_STAND_INS = {
    "systemctl": 'case $2 in enable) touch "$HOME/on";; disable) rm -f "$HOME/on";; is-*) test -e "$HOME/on";; esac',
    "loginctl": 'test -e "$HOME/linger" && echo Linger=yes || echo Linger=no',
    "crontab": 'case $1 in -l) cat "$HOME/tab" 2>/dev/null || { echo "no crontab for you" >&2; exit 1; };;'
    ' -) cat >"$HOME/tab";; esac',
    "launchctl": 'case $1 in bootstrap) mkdir "$HOME/$(basename "$3" .plist)";;'
    ' bootout) rmdir "$HOME/${2##*/}";; print) test -d "$HOME/${2##*/}";; esac',
}


def install(folder, monkeypatch):
    """Returns a function that puts one more shell script on the PATH."""
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    def write(name, script):
        (folder / name).write_text(f'#!/bin/sh\nprintf "%s\\n" "{name} $*" >>"$HOME/calls"\n{script}\n')
        (folder / name).chmod(0o755)
        return folder / name

    for name, script in _STAND_INS.items():
        write(name, script)
    return write
