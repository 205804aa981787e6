# nightdesk. Only `projects` is required; a commented key shows its default.
format: 1

# The repositories to look after. Each takes these keys:
#   path:                  # Your clone. A relative path starts at the home.
#   url:                   # A git URL, instead of `path`. The desk keeps its own copy.
#   name:                  # What entries and the note call it. Default: the folder's name.
#   base:                  # The branch that work starts from. Default: the default branch.
#   check:                 # A shell command that all work must leave passing.
#   setup:                 # A shell command that makes a fresh checkout runnable.
#   timeout: 30m           # The limit for each run of `setup`, `check` or a `verify`.
#   env: []                # Variables passed on to `setup`, `check` and `verify`.
#   allow:                 # Narrows the top-level `allow` for this project.
#   ignore: []             # Like the top-level `ignore`, for this project alone.
projects:
  - path: ~/code/site
    # check: make test

# The classes that lenses may file. The rest are only reported.
# allow: [dead-path, stale-gate, ci-only-test, pack-drift, advisory]

# A lens with more findings to file in one project files none, and says so.
# max_filed: 50

# Findings to pass over, each with its reason.
# ignore:
#   -
#     path:                  # The files, as one pattern of a .gitignore.
#     class:                 # The class. With `path`, both must fit.
#     reason:                # Why. Required.

# The size that files may have, by pattern, such as `docs/**: 800 lines`.
# budgets: {}

# Repositories of shared tool files.
# packs:
#   -
#     path:                  # A clone of the pack.
#     url:                   # A git URL, instead of `path`.
#     base:                  # Its branch. Default: the default branch.
#     files: []              # Patterns of the files that it shares. Default: all but its README and the like.
#     projects: []           # The projects that use it. Default: all.

# Where known flaws are looked up.
# advisories:
#   source:                # A URL or folder with `<ecosystem>/all.zip`. Default: $NIGHTDESK_OSV, else OSV's own.
#   max_age: 7d            # An older database makes the lens skip.

# Your own lenses. They report until `allow` names them.
# lenses:
#   my-name:
#     command: []            # The program and its arguments.
#     timeout: 10m           # The limit for one run.
#     env: []                # Variables passed on to it.
#     projects: []           # The projects that it looks at. Default: all.

# Who takes the entries that no repair can fix.
# workers:
#   my-name:
#     mode: exec             # `exec`: the night starts it. `manual`: it claims entries itself.
#     command: []            # The program and its arguments. It gets the prompt on stdin.
#     timeout: 20m           # The limit for one try.
#     env: []                # Variables passed on to the child, beyond the harmless few.

# The limits of one night.
# night:
#   max_duration: 4h       # No try starts or goes on after this long.
#   max_tries: 10          # How many children may be started. Repairs are free.
