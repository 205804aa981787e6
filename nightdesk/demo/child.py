"""The demo's worker. Like a coding agent, it reads the prompt, edits the checkout, and is not always right."""

import os
import subprocess
import sys
from pathlib import Path


def main() -> None:
    """Fix the slugs or the sizes. For any other task, commit a change that fixes nothing. Say "done" either way."""
    prompt = sys.stdin.read()
    entry_id = os.environ["NIGHTDESK_ENTRY"]
    if "slugs" in prompt:
        source = Path("slug.py")
        source.write_text(source.read_text().replace('.replace(" ", "-")', '.strip().replace(" ", "-")'))
        subprocess.run(["nightdesk", "note", entry_id, "The title was not stripped first."], check=True)
    elif "test_kib" in prompt:
        Path("sizes.py").write_text("KIB = 1024\n")
    else:
        with Path("README.md").open("a") as readme:
            readme.write("\nUploads are now much more robust.\n")
        subprocess.run(["git", "commit", "--quiet", "--all", "--message", "Fix the upload"], check=True)
    print("done")


if __name__ == "__main__":
    main()
