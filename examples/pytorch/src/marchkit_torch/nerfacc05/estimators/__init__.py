"""Samplers that learn where a scene is."""
