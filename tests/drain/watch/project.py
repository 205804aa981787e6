"""A project whose `check` is a shell script with JUnit results, so that a run takes milliseconds.

Each file in cases/ is a test, and holds its shell command. `$OUT` is a folder outside the repository.
"""

from tests.repos import Repo

CHECK = """\
export OUT={outside}
git rev-parse HEAD >> $OUT/runs
sh lint.sh || exit 2
status=0
echo '<testsuite>' > results.xml
for case in cases/*; do
  if sh $case; then verdict=; else verdict='<failure message="it is wrong"/>'; status=1; fi
  echo "<testcase classname='t' name='${{case#cases/}}'>$verdict</testcase>" >> results.xml
done
echo '</testsuite>' >> results.xml
exit $status
"""
FLAKY = "echo >> $OUT/count; [ $(($(wc -l < $OUT/count) % 3)) = 0 ]"  # passes every third time
UNBUILT = "echo 'error: it does not build'; exit 1"


class Project(Repo):
    def __init__(self, desk, name="site", **keys):
        self.outside = desk.home.parent / f"{name}-outside"
        self.outside.mkdir()
        files = {"check.sh": CHECK.format(outside=self.outside), "lint.sh": "", ".gitignore": "results.xml\n"}
        cases = {"cases/adds": "grep -q ok add.txt", "cases/cuts": "grep -q ok cut.txt"}
        super().__init__(desk.home.parent / name, files | cases | {"add.txt": "ok", "cut.txt": "ok"})
        desk.enrol(self, **{"check": "sh check.sh", "results": "results.xml", "watch": "7d", **keys})

    def runs(self):
        """The commits on which `check` has run since the last call."""
        path = self.outside / "runs"
        commits = path.read_text().split() if path.exists() else []
        path.unlink(missing_ok=True)
        return commits

    def pad(self, commits=1):
        for _ in range(commits):
            self.commit()
