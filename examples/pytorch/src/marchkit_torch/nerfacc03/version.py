"""The nerfacc release that this interface follows."""

__version__ = "0.3.5"
