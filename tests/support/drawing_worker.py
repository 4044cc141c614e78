"""The process that draws for `support.drawing`. It is started as `vulkan_worker` is."""

from typing import Any

from vulkan_worker import Job, serve, vk

GRAPHICS, ALL_STAGES, GENERAL = vk.VK_PIPELINE_BIND_POINT_GRAPHICS, vk.VK_SHADER_STAGE_ALL, vk.VK_IMAGE_LAYOUT_GENERAL
COLOR = vk.VK_IMAGE_ASPECT_COLOR_BIT
TEXEL_BYTES = 16
IMAGE_USES = vk.VK_IMAGE_USAGE_SAMPLED_BIT | vk.VK_IMAGE_USAGE_STORAGE_BIT | vk.VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT
IMAGE_USES |= vk.VK_IMAGE_USAGE_TRANSFER_SRC_BIT | vk.VK_IMAGE_USAGE_TRANSFER_DST_BIT


def named(prefix: str, name: str) -> int:
    return int(getattr(vk, f"VK_{prefix}_{name}"))


class Draw(Job):
    """Draws each scene with one pipeline, and returns the attachments of each."""

    def run(self) -> list[dict[int, bytes]]:
        descriptors = self.request["scenes"][0]["descriptors"]
        self.set_layouts = [
            self.create_set_layout({binding: each for (own, binding), each in descriptors.items() if own == number})
            for number in range(max(descriptors, default=(0,))[0] + 1)
        ]
        ranges = [vk.VkPushConstantRange(stageFlags=ALL_STAGES, size=256)]
        self.layout = self.create("PipelineLayout", pSetLayouts=self.set_layouts, pPushConstantRanges=ranges)
        pipeline = self.create_pipeline()
        return [self.draw(pipeline, scene) for scene in self.request["scenes"]]

    def create_set_layout(self, descriptors: dict[int, Any]) -> Any:
        bindings = [
            vk.VkDescriptorSetLayoutBinding(binding, named("DESCRIPTOR_TYPE", kind), len(elements), ALL_STAGES)
            for binding, (kind, elements) in descriptors.items()
        ]
        return self.create("DescriptorSetLayout", pBindings=bindings or None)

    def create_pipeline(self) -> Any:
        request, side = self.request, self.request["side"]
        stages = [
            vk.VkPipelineShaderStageCreateInfo(
                stage=named("SHADER_STAGE", stage),
                module=self.create("ShaderModule", codeSize=len(code), pCode=code),
                pName=entry,
            )
            for stage, code, entry in request["stages"]
        ]
        attributes = list(enumerate(request["scenes"][0]["attributes"].items()))
        outputs = request["outputs"]
        formats = [named("FORMAT", outputs.get(at, "UNDEFINED")) for at in range(max(outputs) + 1)]
        description = vk.VkGraphicsPipelineCreateInfo(
            pNext=vk.VkPipelineRenderingCreateInfo(pColorAttachmentFormats=formats),
            pStages=stages,
            pVertexInputState=vk.VkPipelineVertexInputStateCreateInfo(
                pVertexBindingDescriptions=[vk.VkVertexInputBindingDescription(at, TEXEL_BYTES) for at, _ in attributes]
                or None,
                pVertexAttributeDescriptions=[
                    vk.VkVertexInputAttributeDescription(location, at, named("FORMAT", kind))
                    for at, (location, (kind, _)) in attributes
                ]
                or None,
            ),
            pInputAssemblyState=vk.VkPipelineInputAssemblyStateCreateInfo(
                topology=named("PRIMITIVE_TOPOLOGY", request["topology"])
            ),
            pTessellationState=vk.VkPipelineTessellationStateCreateInfo(patchControlPoints=4),
            pViewportState=vk.VkPipelineViewportStateCreateInfo(
                pViewports=[vk.VkViewport(0, 0, side, side, 0, 1)], pScissors=[self.area()]
            ),
            pRasterizationState=vk.VkPipelineRasterizationStateCreateInfo(depthClampEnable=True, lineWidth=1),
            pMultisampleState=vk.VkPipelineMultisampleStateCreateInfo(rasterizationSamples=1),
            pColorBlendState=vk.VkPipelineColorBlendStateCreateInfo(
                pAttachments=[vk.VkPipelineColorBlendAttachmentState(colorWriteMask=15) for _ in formats]
            ),
            layout=self.layout,
        )
        pipeline = vk.vkCreateGraphicsPipelines(self.handle, vk.VK_NULL_HANDLE, 1, [description], None)[0]
        self.callback(vk.vkDestroyPipeline, self.handle, pipeline, None)
        return pipeline

    def area(self) -> Any:
        return vk.VkRect2D(extent=vk.VkExtent2D(self.request["side"], self.request["side"]))

    def draw(self, pipeline: Any, scene: dict[str, Any]) -> dict[int, bytes]:
        commands, side, outputs = self.begin_commands(), self.request["side"], self.request["outputs"]
        sets = self.bind_descriptors(commands, scene["descriptors"])
        blank = bytes(side * side * TEXEL_BYTES)
        targets = {at: self.create_image(commands, kind, "2D", (side, side, 1), blank) for at, kind in outputs.items()}
        attachments = [
            vk.VkRenderingAttachmentInfo(imageView=targets[at][1] if at in targets else None, imageLayout=GENERAL)
            for at in range(max(outputs) + 1)
        ]
        self.wait(commands)
        rendering = vk.VkRenderingInfo(renderArea=self.area(), layerCount=1, pColorAttachments=attachments)
        vk.vkCmdBeginRendering(commands, rendering)
        vk.vkCmdBindPipeline(commands, GRAPHICS, pipeline)
        vk.vkCmdBindDescriptorSets(commands, GRAPHICS, self.layout, 0, len(sets), sets, 0, None)
        if constants := scene["push_constants"]:
            vk.vkCmdPushConstants(commands, self.layout, ALL_STAGES, 0, len(constants), vk.ffi.from_buffer(constants))
        for at, (_, data) in enumerate(scene["attributes"].values()):
            vk.vkCmdBindVertexBuffers(commands, at, 1, [self.create_buffer(data)[0]], [0])
        if any(stage.startswith("MESH") for stage, _, _ in self.request["stages"]):
            vk.vkGetDeviceProcAddr(self.handle, "vkCmdDrawMeshTasksEXT")(commands, 2, 1, 1)
        else:
            vk.vkCmdDraw(commands, self.request["vertices"], 1, 0, 0)
        vk.vkCmdEndRendering(commands)
        self.wait(commands)
        views = {}
        for at, (image, _, region) in targets.items():
            buffer, views[at] = self.create_buffer(blank)
            vk.vkCmdCopyImageToBuffer(commands, image, GENERAL, buffer, 1, [region])
        vk.vkEndCommandBuffer(commands)
        self.submit(commands)
        return {at: bytes(view) for at, view in views.items()}

    def wait(self, commands: Any, images: Any = None) -> None:
        stages, access = vk.VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, vk.VK_ACCESS_MEMORY_READ_BIT
        barrier = vk.VkMemoryBarrier(srcAccessMask=vk.VK_ACCESS_MEMORY_WRITE_BIT, dstAccessMask=access)
        vk.vkCmdPipelineBarrier(commands, stages, stages, 0, 1, [barrier], 0, None, len(images or []), images)

    def bind_descriptors(self, commands: Any, descriptors: dict[tuple[int, int], Any]) -> Any:
        sizes = [
            vk.VkDescriptorPoolSize(named("DESCRIPTOR_TYPE", kind), len(all_)) for kind, all_ in descriptors.values()
        ]
        pool = self.create("DescriptorPool", maxSets=len(self.set_layouts), pPoolSizes=sizes or None)
        allocation = vk.VkDescriptorSetAllocateInfo(descriptorPool=pool, pSetLayouts=self.set_layouts)
        sets = vk.vkAllocateDescriptorSets(self.handle, allocation)
        sampler = self.create("Sampler", magFilter=vk.VK_FILTER_LINEAR, minFilter=vk.VK_FILTER_LINEAR)
        for (number, binding), (kind, elements) in descriptors.items():
            if kind.endswith("BUFFER"):
                buffers = [vk.VkDescriptorBufferInfo(self.create_buffer(data)[0], 0, len(data)) for data in elements]
                contents = {"pBufferInfo": buffers}
            else:
                views = [image and self.create_image(commands, *image)[1] for image in elements]
                contents = {"pImageInfo": [vk.VkDescriptorImageInfo(sampler, view, GENERAL) for view in views]}
            write = vk.VkWriteDescriptorSet(
                dstSet=sets[number],
                dstBinding=binding,
                descriptorCount=len(elements),
                descriptorType=named("DESCRIPTOR_TYPE", kind),
                **contents,
            )
            vk.vkUpdateDescriptorSets(self.handle, 1, [write], 0, None)
        return sets

    def create_image(self, commands: Any, kind: str, shape: str, size: tuple[int, int, int], data: bytes) -> Any:
        """The image, a view of it, and the region that covers it. What `size` leaves of the data makes layers."""
        layers, extent = len(data) // (TEXEL_BYTES * size[0] * size[1] * size[2]), vk.VkExtent3D(*size)
        image = self.create(
            "Image",
            flags=vk.VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT * shape.startswith("CUBE"),
            imageType=named("IMAGE_TYPE", shape.replace("CUBE", "2D")[:2]),
            format=named("FORMAT", kind),
            extent=extent,
            mipLevels=1,
            arrayLayers=layers,
            samples=1,
            usage=IMAGE_USES,
        )
        vk.vkBindImageMemory(
            self.handle, image, self.allocate(vk.vkGetImageMemoryRequirements(self.handle, image).size), 0
        )
        whole = vk.VkImageSubresourceRange(COLOR, 0, 1, 0, layers)
        self.wait(commands, [vk.VkImageMemoryBarrier(newLayout=GENERAL, image=image, subresourceRange=whole)])
        region = vk.VkBufferImageCopy(
            imageSubresource=vk.VkImageSubresourceLayers(COLOR, 0, 0, layers), imageExtent=extent
        )
        vk.vkCmdCopyBufferToImage(commands, self.create_buffer(data)[0], image, GENERAL, 1, [region])
        view_type = named("IMAGE_VIEW_TYPE", shape)
        view = self.create(
            "ImageView", image=image, viewType=view_type, format=named("FORMAT", kind), subresourceRange=whole
        )
        return image, view, region


if __name__ == "__main__":
    serve(Draw)
