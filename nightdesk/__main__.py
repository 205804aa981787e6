"""Where the program starts, as `nightdesk` or as `python -m nightdesk`."""

import atexit
import gc


def main() -> None:
    # Most commands are over in a fraction of a second and make few cycles, so the collector's passes are wasted.
    # Collecting less often saves about 8% of `list` and of `claim`. Skipping the pass over every module at exit
    # saves about 8% of `show` and of `note`.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    from nightdesk import cli  # Only now, since importing makes most of the objects.

    cli.main()


if __name__ == "__main__":
    main()
