# A standing rule of nightdesk. You may edit it; without `project` it holds in every project.
format: 1
class: flaky
reason: escalated
project: site
decision: drop
note: Not worth it.
