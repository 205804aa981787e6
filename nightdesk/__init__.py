"""nightdesk keeps git repositories in order overnight."""
