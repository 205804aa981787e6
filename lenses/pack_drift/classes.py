"""The class of finding that this lens gives."""

PACK_DRIFT = "pack-drift"
