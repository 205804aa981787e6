"""Where the program starts."""

import atexit
import gc


def main() -> None:
    gc.set_threshold(200_000)  # Little here makes cycles, and the default looks for them all through the imports.
    atexit.register(gc.freeze)  # or the interpreter sweeps every module on its way out
    from nightdesk import cli

    cli.main()


if __name__ == "__main__":
    main()
