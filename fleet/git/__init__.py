"""Running git: in the owner's clone, in the desk's mirrors and in throwaway checkouts."""
