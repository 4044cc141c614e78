"""The process that talks to Vulkan for `support.lavapipe`: pickled requests in, pickled results out.

Usage: python vulkan_worker.py LOADER. Any failure ends the process, and the caller starts another.
"""

import ctypes
import os
import pickle
import signal
import sys
import time
from contextlib import ExitStack
from typing import Any

# The bindings open the loader by its bare name, which finds a library that is already loaded.
ctypes.CDLL(sys.argv[1])

import vulkan as vk  # noqa: E402

COMPUTE = vk.VK_SHADER_STAGE_COMPUTE_BIT
ANY_USE = (
    vk.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | vk.VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | vk.VK_BUFFER_USAGE_VERTEX_BUFFER_BIT
)
ANY_USE |= vk.VK_BUFFER_USAGE_TRANSFER_SRC_BIT | vk.VK_BUFFER_USAGE_TRANSFER_DST_BIT
HOST_MEMORY = vk.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | vk.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT


class Device:
    """The driver's one device, with every core feature that it has, and mesh shaders."""

    def __init__(self) -> None:
        application = vk.VkApplicationInfo(apiVersion=vk.VK_MAKE_VERSION(1, 3, 0))
        instance = vk.vkCreateInstance(vk.VkInstanceCreateInfo(pApplicationInfo=application), None)
        physical = vk.vkEnumeratePhysicalDevices(instance)[0]
        meshes = vk.VkPhysicalDeviceMeshShaderFeaturesEXT()
        features_13 = vk.VkPhysicalDeviceVulkan13Features(pNext=meshes)
        features_12 = vk.VkPhysicalDeviceVulkan12Features(pNext=features_13)
        features_11 = vk.VkPhysicalDeviceVulkan11Features(pNext=features_12)
        features = vk.VkPhysicalDeviceFeatures2(pNext=features_11)
        vk.lib.vkGetPhysicalDeviceFeatures2(physical, vk.ffi.addressof(features))
        queue = vk.VkDeviceQueueCreateInfo(queueFamilyIndex=0, pQueuePriorities=[1.0])
        self.handle = vk.vkCreateDevice(
            physical,
            vk.VkDeviceCreateInfo(
                pNext=features, pQueueCreateInfos=[queue], ppEnabledExtensionNames=["VK_EXT_mesh_shader"]
            ),
            None,
        )
        self.queue = vk.vkGetDeviceQueue(self.handle, 0, 0)
        memory = vk.vkGetPhysicalDeviceMemoryProperties(physical)
        flags = [memory.memoryTypes[index].propertyFlags for index in range(memory.memoryTypeCount)]
        self.memory_type = [flag & HOST_MEMORY for flag in flags].index(HOST_MEMORY)


class Job(ExitStack):
    """The Vulkan objects of one request, which are destroyed when it ends."""

    def __init__(self, device: Device, request: dict[str, Any]) -> None:
        super().__init__()
        self.device = device
        self.handle = device.handle
        self.request = request

    def create(self, kind: str, **fields: Any) -> Any:
        created = getattr(vk, f"vkCreate{kind}")(self.handle, getattr(vk, f"Vk{kind}CreateInfo")(**fields), None)
        self.callback(getattr(vk, f"vkDestroy{kind}"), self.handle, created, None)
        return created

    def allocate(self, size: int) -> Any:
        allocation = vk.VkMemoryAllocateInfo(allocationSize=size, memoryTypeIndex=self.device.memory_type)
        memory = vk.vkAllocateMemory(self.handle, allocation, None)
        self.callback(vk.vkFreeMemory, self.handle, memory, None)
        return memory

    def create_buffer(self, data: bytes) -> tuple[Any, Any]:
        """A buffer for any use that holds `data`, and a view of its memory."""
        buffer = self.create("Buffer", size=len(data), usage=ANY_USE)
        memory = self.allocate(vk.vkGetBufferMemoryRequirements(self.handle, buffer).size)
        vk.vkBindBufferMemory(self.handle, buffer, memory, 0)
        view = vk.vkMapMemory(self.handle, memory, 0, len(data), 0)
        view[:] = data
        return buffer, view

    def begin_commands(self) -> Any:
        pool = self.create("CommandPool", queueFamilyIndex=0)
        allocation = vk.VkCommandBufferAllocateInfo(commandPool=pool, commandBufferCount=1)
        commands = vk.vkAllocateCommandBuffers(self.handle, allocation)[0]
        vk.vkBeginCommandBuffer(commands, vk.VkCommandBufferBeginInfo())
        return commands

    def submit(self, commands: Any) -> None:
        vk.vkQueueSubmit(self.device.queue, 1, [vk.VkSubmitInfo(pCommandBuffers=[commands])], vk.VK_NULL_HANDLE)
        vk.vkQueueWaitIdle(self.device.queue)

    def run(self) -> Any:
        raise NotImplementedError


class Dispatch(Job):
    def run(self) -> tuple[dict[tuple[int, int], bytes], float, list[float]]:
        buffers = self.request["buffers"]
        set_layouts = [self.create_set_layout(number) for number in range(max(buffers)[0] + 1)]
        sets = self.allocate_sets(set_layouts)
        views = {binding: self.bind_buffer(sets, binding, data) for binding, data in buffers.items()}
        size = len(self.request["push_constants"])
        ranges = [vk.VkPushConstantRange(stageFlags=COMPUTE, size=size)] if size else None
        layout = self.create("PipelineLayout", pSetLayouts=set_layouts, pPushConstantRanges=ranges)

        start = time.perf_counter()
        pipeline = self.create_pipeline(layout)
        pipeline_seconds = time.perf_counter() - start

        commands = self.record(pipeline, layout, sets)
        dispatch_seconds = []
        for _ in range(self.request["dispatches"]):
            start = time.perf_counter()
            self.submit(commands)
            dispatch_seconds.append(time.perf_counter() - start)
        return {binding: bytes(view) for binding, view in views.items()}, pipeline_seconds, dispatch_seconds

    def descriptor_type(self, binding: tuple[int, int]) -> int:
        is_uniform = binding in self.request["uniforms"]
        return vk.VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER if is_uniform else vk.VK_DESCRIPTOR_TYPE_STORAGE_BUFFER

    def create_set_layout(self, number: int) -> Any:
        bindings = [
            vk.VkDescriptorSetLayoutBinding(
                binding=binding[1], descriptorType=self.descriptor_type(binding), descriptorCount=1, stageFlags=COMPUTE
            )
            for binding in self.request["buffers"]
            if binding[0] == number
        ]
        return self.create("DescriptorSetLayout", pBindings=bindings or None)

    def allocate_sets(self, layouts: list[Any]) -> Any:
        sizes = [vk.VkDescriptorPoolSize(self.descriptor_type(binding), 1) for binding in self.request["buffers"]]
        pool = self.create("DescriptorPool", maxSets=len(layouts), pPoolSizes=sizes)
        allocation = vk.VkDescriptorSetAllocateInfo(descriptorPool=pool, pSetLayouts=layouts)
        return vk.vkAllocateDescriptorSets(self.handle, allocation)

    def bind_buffer(self, sets: Any, binding: tuple[int, int], data: bytes) -> Any:
        """Put `data` in a new buffer at `binding`, and return a view of its memory."""
        buffer, view = self.create_buffer(data)
        write = vk.VkWriteDescriptorSet(
            dstSet=sets[binding[0]],
            dstBinding=binding[1],
            descriptorCount=1,
            descriptorType=self.descriptor_type(binding),
            pBufferInfo=[vk.VkDescriptorBufferInfo(buffer=buffer, range=len(data))],
        )
        vk.vkUpdateDescriptorSets(self.handle, 1, [write], 0, None)
        return view

    def create_pipeline(self, layout: Any) -> Any:
        code = self.request["module"]
        module = self.create("ShaderModule", codeSize=len(code), pCode=code)
        entries, data = [], b""
        for spec_id, value in self.request["specialization"].items():
            entries.append(vk.VkSpecializationMapEntry(constantID=spec_id, offset=len(data), size=len(value)))
            data += value
        values = vk.VkSpecializationInfo(
            pMapEntries=entries or None, dataSize=len(data), pData=vk.ffi.from_buffer(data)
        )
        stage = vk.VkPipelineShaderStageCreateInfo(
            stage=COMPUTE, module=module, pName=self.request["entry_point"], pSpecializationInfo=values
        )
        description = vk.VkComputePipelineCreateInfo(stage=stage, layout=layout)
        pipeline = vk.vkCreateComputePipelines(self.handle, vk.VK_NULL_HANDLE, 1, [description], None)[0]
        self.callback(vk.vkDestroyPipeline, self.handle, pipeline, None)
        return pipeline

    def record(self, pipeline: Any, layout: Any, sets: Any) -> Any:
        commands = self.begin_commands()
        vk.vkCmdBindPipeline(commands, vk.VK_PIPELINE_BIND_POINT_COMPUTE, pipeline)
        vk.vkCmdBindDescriptorSets(commands, vk.VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, len(sets), sets, 0, None)
        if constants := self.request["push_constants"]:
            vk.vkCmdPushConstants(commands, layout, COMPUTE, 0, len(constants), vk.ffi.from_buffer(constants))
        vk.vkCmdDispatch(commands, *self.request["groups"])
        vk.vkEndCommandBuffer(commands)
        return commands


def serve(kind: type[Job]) -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # A soak that has its count leaves without the last replies.
    # Whatever the driver prints must not land among the replies.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    device = Device()
    while sys.stdin.buffer.peek():
        with kind(device, pickle.load(sys.stdin.buffer)) as job:
            reply = job.run()
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    serve(Dispatch)
