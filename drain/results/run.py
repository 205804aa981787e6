"""Running a shell command with every known test runner made to report its tests."""

import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from drain.results.model import Case, RunnerReport, RunSetup, SuiteResult
from drain.results.runners import RUNNERS, junit
from drain.workspace.workspace import Workspace
from fleet.git.checkout import Checkout
from fleet.secrets.mask import Mask


def run_suite(
    workspace: Workspace, label: str, command: str, checkout: Checkout, only: Sequence[Case] | None = None
) -> SuiteResult:
    """Run a command of the project's in a checkout, and return how it ended and what its tests did.

    With `only`, runners that can leave other tests out do so. The exit status then means little, since a limit on
    coverage or a package with no test left can fail the command.
    """
    project = workspace.project
    folder = Path(tempfile.mkdtemp(prefix="results-", dir=workspace.folder))
    owners_clone = Path(project.path) if project.path else None
    setup = RunSetup(checkout.path, folder, owners_clone, project.results, only)
    setup.shims.mkdir()
    env = workspace.environment(project.env)
    for runner in RUNNERS.values():
        runner.prepare(setup, env)
    env["PATH"] = f"{setup.shims}{os.pathsep}{env['PATH']}"
    job = workspace.job(["/bin/sh", "-c", command], checkout, env, project.timeout)
    job = job._replace(reads=[setup.shims], writes=[folder], fills_caches=True)
    try:
        ended = workspace.run(f"{label}: {command}", job)
        reports = [report for runner in RUNNERS.values() for report in runner.read(setup)]
    finally:
        shutil.rmtree(folder, ignore_errors=True)  # What resists goes with the workspace.
    return SuiteResult(
        ended, [masked_report(report, workspace.log.mask) for report in junit.without_duplicates(reports)]
    )


def masked_report(report: RunnerReport, mask: Mask) -> RunnerReport:
    """Hide secrets now, since one that is later cut or wrapped for display can no longer be found."""
    cases = [case._replace(id=mask.text(case.id), message=mask.text(case.message)) for case in report.cases]
    return report._replace(cases=cases, problem=report.problem and mask.text(report.problem))
