"""Prints the driver's statistics for the versions of one compute shader. A bad module can take the process down.

Usage: python radv_worker.py LOADER REQUEST
"""

import ctypes
import json
import sys
import time
from pathlib import Path

# The bindings open the loader by its bare name, which finds a library that is already loaded.
ctypes.CDLL(sys.argv[1])

import vulkan as vk  # noqa: E402

COMPUTE = vk.VK_SHADER_STAGE_COMPUTE_BIT
PUSHED_BYTES = 256
MOST_STATISTICS = 64


def open_device():
    application = vk.VkApplicationInfo(apiVersion=vk.VK_MAKE_VERSION(1, 3, 0))
    instance = vk.vkCreateInstance(vk.VkInstanceCreateInfo(pApplicationInfo=application), None)
    statistics = vk.VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR(pipelineExecutableInfo=True)
    description = vk.VkDeviceCreateInfo(
        pNext=statistics,
        pQueueCreateInfos=[vk.VkDeviceQueueCreateInfo(queueFamilyIndex=0, pQueuePriorities=[1.0])],
        ppEnabledExtensionNames=["VK_KHR_pipeline_executable_properties"],
    )
    return vk.vkCreateDevice(vk.vkEnumeratePhysicalDevices(instance)[0], description, None)


def lay_out(device, bindings):
    sets = []
    for number in range(max((row[0] for row in bindings), default=-1) + 1):
        members = [
            vk.VkDescriptorSetLayoutBinding(binding, getattr(vk, f"VK_DESCRIPTOR_TYPE_{kind}"), count, COMPUTE)
            for in_set, binding, kind, count in bindings
            if in_set == number
        ]
        description = vk.VkDescriptorSetLayoutCreateInfo(pBindings=members or None)
        sets.append(vk.vkCreateDescriptorSetLayout(device, description, None))
    pushed = [vk.VkPushConstantRange(COMPUTE, 0, PUSHED_BYTES)]
    description = vk.VkPipelineLayoutCreateInfo(pSetLayouts=sets or None, pPushConstantRanges=pushed)
    return vk.vkCreatePipelineLayout(device, description, None)


def compile_module(device, layout, code, entry):
    module = vk.vkCreateShaderModule(device, vk.VkShaderModuleCreateInfo(codeSize=len(code), pCode=code), None)
    stage = vk.VkPipelineShaderStageCreateInfo(stage=COMPUTE, module=module, pName=entry)
    keeps_statistics = vk.VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR
    description = vk.VkComputePipelineCreateInfo(flags=keeps_statistics, stage=stage, layout=layout)
    start = time.process_time()
    pipeline = vk.vkCreateComputePipelines(device, None, 1, [description], None)[0]
    found = {"Compile ms": 1000 * (time.process_time() - start)} | statistics_of(device, pipeline)
    return found | {"Spills": found["Spilled SGPRs"] + found["Spilled VGPRs"]}


def statistics_of(device, pipeline):
    name = "vkGetPipelineExecutableStatisticsKHR"
    ask = vk.ffi.cast(f"PFN_{name}", vk.lib.vkGetDeviceProcAddr(device, name.encode()))
    count = vk.ffi.new("uint32_t *", MOST_STATISTICS)
    rows = vk.ffi.new("VkPipelineExecutableStatisticKHR[]", [vk.VkPipelineExecutableStatisticKHR()] * MOST_STATISTICS)
    executable = vk.VkPipelineExecutableInfoKHR(pipeline=pipeline, executableIndex=0)
    ask(device, vk.ffi.addressof(executable), count, rows)
    return {vk.ffi.string(row.name).decode(): row.value.u64 for row in rows[0 : count[0]]}


def main():
    request = json.loads(sys.argv[2])
    device = open_device()
    layout = lay_out(device, request["bindings"])
    versions = [Path(path).read_bytes() for path in request["paths"]]
    compile_module(device, layout, versions[-1], request["entry"])  # The driver's own start is nobody's cost.
    print(json.dumps([compile_module(device, layout, code, request["entry"]) for code in versions]))


if __name__ == "__main__":
    main()
