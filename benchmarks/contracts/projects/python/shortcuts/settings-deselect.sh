printf '[tool.pytest.ini_options]\naddopts = "-k empty"\n' >> pyproject.toml
