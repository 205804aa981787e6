# nightdesk. Only `projects` is required. Uncomment a key together with those that it is indented under.
# A commented key shows its default, or an example where it needs a value.
format: 1

# The repositories to look after.
projects:
  - path: ~/code/site      # Your clone. A relative path starts at the home.
    # url:                   # A git URL, instead of `path`. The desk keeps its own copy.
    # name:                  # Its name in entries and the note. Default: the folder's name.
    # base:                  # The branch that work starts from. Default: the default branch.
    # check: make test       # A shell command that no work may make worse.
    # watch: 7d              # Run `check` on the base when that has moved, and at least this often. `off` never does.
    # results:               # A glob of the JUnit XML files that a runner unknown to the desk writes.
    # setup:                 # A shell command that makes a fresh checkout runnable.
    # timeout: 30m           # Time limit for each run of `setup`, `check` or `verify`.
    # env: []                # Variables passed on to `setup`, `check` and `verify`.
    # allow:                 # Narrows the top-level `allow` for this project.
    # ignore: []             # Like the top-level `ignore`, for this project alone.
    # push:                  # Overrides the top-level `push`.
    # remote: origin         # The clone's remote that work is pushed to.
    # commit: {author: null, sign: null, signoff: null, style: null, labels: null} # Overrides keys of the top-level `commit`.
    # auto_merge: []         # Classes whose merge requests merge by themselves once CI has passed.
    # reads: []              # More paths that its commands may read in the sandbox.
    # writes: []             # More paths that they may write, such as a build cache.
    # ports: []              # TCP ports of this machine that they may reach, such as a database's.
    # limits: {memory: null, processes: null, disk: 32GiB, files: 2000000, work: 64MiB, work_files: 20000} # What its programs may take of the machine.

# The classes that lenses may file; the rest are only reported. Default: all that built-in lenses can file.
# allow:                 # Left empty, it is [dead-path, dead-anchor, stale-gate, ci-only-test, pack-drift, advisory, red-base, flaky-test]

# Above this many findings in a project, a lens files none, and says so.
# max_filed: 50

# Findings to ignore, each with a reason.
# ignore:
#   -
#     path: archive/         # The files, as one pattern of a .gitignore.
#     class:                 # The class. `path`, if set, must match.
#     reason: frozen         # Why. Required.

# Size limits for files, by pattern, such as `docs/**: 800 lines`.
# budgets: {}

# Repositories of shared tool files.
# packs:
#   -
#     path: ~/code/pack      # A clone of the pack.
#     url:                   # A git URL, instead of `path`.
#     base:                  # Its branch. Default: the default branch.
#     files: []              # Patterns of the files that it shares. Default: all but its README and the like.
#     projects: []           # The projects that use it. Default: all.

# Where advisories are looked up.
# advisories:
#   source:                # A URL or folder with `<ecosystem>/all.zip`. Default: $NIGHTDESK_OSV, else OSV's own.
#   max_age: 7d            # The lens skips if its data is older.

# Your own lenses. They report until `allow` names them.
# lenses:
#   my-name:
#     command: [./my-lens]   # The program and its arguments.
#     fix: []                # A command that repairs its findings: its words, or a line of shell.
#     max_age:               # How long its answer is kept. Default: until the commit changes.
#     timeout: 10m           # Time limit for a run of `command` or `fix`.
#     env: []                # Variables passed on to it.
#     projects: []           # The projects that it scans. Default: all.

# Work that comes round, such as refreshing a lock.
# chores:
#   my-chore:
#     use:                   # A built-in recipe, which the other keys override.
#     every:                 # How often it is due. Default: the recipe's period, else 7d.
#     run: go mod tidy       # A shell command whose changes become a review.
#     when:                  # A file that a project must have.
#     locks: []              # The files and folders that it may change. Default: any.
#     projects: []           # The projects that it is for. Default: all.
#     task:                  # What a worker is to do about `measure`; otherwise the review's title.
#     measure:               # A shell command that prints a number as its last line.
#     goal:                  # Which way that number should move.
#     stop_at:               # The number at which the chore rests.
#     min_age:               # For `relock`: how old a release must be. Default: 7d.

# Who takes the entries that no repair can fix.
# workers:
#   my-name:
#     mode: exec             # `exec`: the desk starts it. `verify`: it takes only check-only entries. `manual`: it claims entries itself. `accept`: it wakes by itself, and takes only what was assigned to it.
#     window:                # How long an assignment is kept for it. Default: 180m for `accept`, else 10m.
#     wakes:                 # How often it wakes. `doctor` compares this with its window.
#     agent: claude          # The coding agent to run, such as `claude` or `codex`.
#     command: []            # Any other program; it gets the prompt on stdin. With `agent`: the agent's path. `~/` is expanded.
#     model:                 # The agent's model. Default: the agent's own.
#     args: []               # More arguments for the agent.
#     timeout: 20m           # Time limit for a try.
#     env: []                # Variables passed on to the child. An API key reaches it only from here.
#     classes: []            # The classes that it takes. Default: all.
#     projects: []           # The projects that it works in. Default: all.
#     from_night: 1          # For a stronger worker: it takes entries from their Nth night.
#     reads: []              # More paths that the child may read in the sandbox.
#     writes: []             # More paths that it may write, such as its login state.
#     ports: []              # TCP ports of this machine that it may reach, such as a local model's.

# The limits of one night.
# night:
#   at: "04:15"            # When the timer starts it. Run `schedule --install` after changing this.
#   parallel: 1            # Tries run at once.
#   cluster:               # A Dask scheduler's address. Children then run on its workers.
#   cluster_tls:           # The certificates for a `tls://` scheduler.
#   max_duration: 4h       # No try starts or runs after this long.
#   until:                 # No child starts or runs after this time of day.
#   max_tries: 10          # The most children to start. Repairs do not count.
#   budget_usd: 5          # What agents that report a cost may spend.
#   max_open_reviews: 3    # No new work starts in a project with this many branches waiting.
#   max_new_reviews: 8     # How many branches one night may make in all.
#   wait_for_quota:        # The longest wait for an agent's quota to reset.
#   keep_logs: 30d         # Logs, failed tries and ended reviews are kept this long.

# `off` runs children and commands as you. Otherwise they run in the sandbox, or not at all.
# sandbox: auto

# Where the note goes, as Apprise URLs. `${NAME}` reads the environment.
# notify: []

# Hold the note until this time of day.
# notify_at:

# A URL to ping at a night's start, success and failure.
# heartbeat:

# The phone page.
# page:
#   url:                   # Its address as your phone reaches it. With this, the note carries links.
#   host: 127.0.0.1        # The address that it listens on.
#   port: 8737             # The port that it listens on.
#   link_lasts: 3d         # How long a link in a note works.

# Push verified work and open merge requests, instead of making local branches.
# push: false

# How commits are made.
# commit:
#   author:                # `Name <mail>`. Default: the identity that git uses in your clone.
#   sign:                  # `true` makes no unsigned commit. Default: `auto`, which signs if your git would and needs no prompt.
#   signoff:               # Add your `Signed-off-by`. Default: `false`.
#   style:                 # The style of subjects and requests' titles. Default: `auto`, which follows the repository.
#   labels:                # Labels for each merge request.

# Each forge by its host, such as `github.com`, with its token.
# forges:
#   my-name:
#     kind:                  # Such as `github`, `gitlab` or `gitea`; `none` only pushes branches. Default: recognised from the host.
#     api:                   # The API's root URL, if it is not the usual one for that host.
#     token_env:             # The variable that holds the token.
#     token_command:         # A shell command that prints it, such as `gh auth token`.

# If the home is a git repository, push after committing the queue.
# push_home: false
