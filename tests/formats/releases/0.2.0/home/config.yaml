# A config as its owner keeps it.
format: 1
projects:
  - path: ~/code/site
    check: sh check.sh
  - path: ~/code/lib
    check: python3 -B -m unittest
chores:
  stamp: {run: echo 2027 > year, projects: [lib]}
workers:
  script:
    command: [sh, -c, 'if [ "$NIGHTDESK_ENTRY" = answer ]; then echo 42 > answer; else echo tried >> upload; fi']
    classes: [task]
    timeout: 5m
  laptop: {mode: accept, window: 3h}
night: {max_tries: 5}
sandbox: off
