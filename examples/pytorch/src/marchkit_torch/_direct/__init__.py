"""The package's own interface, which its top level exports. Each call is the headers' call of that name."""
