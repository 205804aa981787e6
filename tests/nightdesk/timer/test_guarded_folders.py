import platform
from pathlib import Path

from fleet.config.settings import Project, Settings
from nightdesk.timer import guarded_folders


def test_only_on_macos_a_project_in_documents_is_named(monkeypatch):
    folders = {"guarded": "Documents/a", "open": "code/Documents"}
    settings = Settings(projects=[Project(name=name, path=str(Path.home() / path)) for name, path in folders.items()])
    monkeypatch.setattr(platform, "system", lambda: "Linux")
    assert guarded_folders.warnings(settings) == []
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    [line] = guarded_folders.warnings(settings)
    assert "projects: guarded." in line
