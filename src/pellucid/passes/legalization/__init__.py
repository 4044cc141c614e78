"""Passes that turn what HLSL compilers emit into SPIR-V that Vulkan accepts."""
