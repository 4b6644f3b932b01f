"""The one query that projects make of nerfacc's compiled module. Its kernels have no counterparts here."""


def is_cub_available() -> bool:
    """Whether the scans take ray indices directly, which they always do."""
    return True
