"""nightdesk keeps git repositories in order overnight. The names here are for writing a lens of your own."""

TYPE_CHECKING = False  # Every command imports this module, so it imports nothing, not even `typing`.
if TYPE_CHECKING:
    from lenses.custom.protocol import Edit, EditRepair, Finding, Skip, View

__all__ = ["Edit", "EditRepair", "Finding", "Skip", "View"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Import a public name when it is first used."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from lenses.custom import protocol

        return getattr(protocol, name)
