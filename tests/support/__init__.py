"""Helpers that drive the real SPIR-V tools and a real Vulkan driver."""
