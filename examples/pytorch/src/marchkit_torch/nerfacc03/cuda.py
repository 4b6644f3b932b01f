"""The queries that projects make of nerfacc's compiled module. Its kernels have no counterparts here."""

from ..nerfacc05.cuda import is_cub_available
from .contraction import ContractionType

__all__ = ["ContractionTypeGetter", "is_cub_available"]


def ContractionTypeGetter(value: int) -> int:
    return ContractionType(value).to_cpp_version()
