"""Answers pickled requests to translate a module with naga, as wgpu carries it, and to run it on lavapipe."""

import ctypes
import pickle
import sys

import wgpu


def dispatch(device, shader, contents, read_only):
    """`contents` holds the bytes of each storage buffer of set 0. Returns all of them afterwards."""
    usage = wgpu.BufferUsage.STORAGE | wgpu.BufferUsage.COPY_SRC
    buffers = [device.create_buffer_with_data(data=data, usage=usage) for data in contents]
    kinds = ["read-only-storage" if binding in read_only else "storage" for binding in range(len(buffers))]
    slots = [
        {"binding": binding, "visibility": wgpu.ShaderStage.COMPUTE, "buffer": {"type": kind}}
        for binding, kind in enumerate(kinds)
    ]
    layout = device.create_bind_group_layout(entries=slots)
    bound = [{"binding": binding, "resource": {"buffer": buffer}} for binding, buffer in enumerate(buffers)]
    pipeline = device.create_compute_pipeline(
        layout=device.create_pipeline_layout(bind_group_layouts=[layout]),
        compute={"module": shader, "entry_point": "main"},
    )
    commands = device.create_command_encoder()
    compute = commands.begin_compute_pass()
    compute.set_pipeline(pipeline)
    compute.set_bind_group(0, device.create_bind_group(layout=layout, entries=bound))
    compute.dispatch_workgroups(1)
    compute.end()
    device.queue.submit([commands.finish()])
    return b"".join(device.queue.read_buffer(buffer) for buffer in buffers)


def main():
    ctypes.CDLL(sys.argv[1])  # wgpu asks for the Vulkan loader by name, and so gets this one.
    device = wgpu.gpu.request_adapter_sync().request_device_sync(required_features=["shader-int64", "shader-f64"])
    while sys.stdin.buffer.peek(1):
        request = pickle.load(sys.stdin.buffer)
        try:
            shader = device.create_shader_module(code=request["module"])
            answer = dispatch(device, shader, request["buffers"], request["read_only"]) if request["buffers"] else b""
        except wgpu.GPUError as error:
            answer = str(error)
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
