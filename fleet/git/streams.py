"""Git commands whose output may be too large to hold in memory."""

import os
import shutil
import threading
from collections import deque
from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO

from fleet.git import command
from fleet.git.command import Environment, Git, GitError, wait_for_git

_CHUNK_BYTES = 1 << 16


def stream_fields(
    git: Git, *args: str, env: Environment = None, separator: bytes = b"\0"
) -> Generator[str, None, None]:
    """Yield the fields that a command prints, as they come. Closing the generator ends the command."""
    with output_of(git, args, env=env) as output:
        rest = b""
        for chunk in iter(lambda: output.read(_CHUNK_BYTES), b""):
            *fields, rest = (rest + chunk).split(separator)
            yield from map(os.fsdecode, fields)


def pipe(sender: Git, send: Sequence[str], receiver: Git, receive: Sequence[str], *, stdin: bytes) -> None:
    """Run two commands, the second on the output of the first. `stdin` must be a few lines at most."""
    with receiver.start(*receive) as receiving:
        assert receiving.stdin
        with suppress(BrokenPipeError), output_of(sender, send, stdin=stdin) as output:
            shutil.copyfileobj(output, receiving.stdin)
        wait_for_git(receiving, receive, stdin=b"")


@contextmanager
def output_of(
    git: Git, args: Sequence[str], *, stdin: bytes = b"", env: Environment = None, ok: Collection[int] = (0,)
) -> Iterator[IO[bytes]]:
    """Give a running command's output, to be read to its end. Raises GitError afterwards unless its status is `ok`."""
    with git.start(*args, env=env) as process:
        assert process.stdin and process.stdout and process.stderr
        errors: deque[bytes] = deque(maxlen=20)
        reader = threading.Thread(target=errors.extend, args=[process.stderr], daemon=True)
        deadline = threading.Timer(command.TIMEOUT_S, process.kill)
        deadline.daemon = True
        reader.start()
        deadline.start()
        try:
            with suppress(BrokenPipeError), process.stdin:
                process.stdin.write(stdin)
            yield process.stdout
            process.wait()
        finally:
            deadline.cancel()
            process.kill()
            reader.join()
    if process.returncode not in ok:
        raise GitError(args[0], process.returncode, b"".join(errors).decode(errors="replace"))
