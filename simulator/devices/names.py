"""What a GPU and its driver are called. Taichi does not say, so the driver's library is asked."""

import ctypes
import os
import struct
import sys
from contextlib import suppress
from ctypes import byref, c_int, c_uint32, c_void_p, create_string_buffer

WINDOWS = sys.platform == "win32"
VULKAN_DEVICES = 16
INSTANCE_CREATE_INFO = 1  # the structure's type; all else in it may be zero
PROPERTIES = struct.Struct("5I256s")  # how VkPhysicalDeviceProperties starts


def device_name(arch: str) -> str:
    """The device that Taichi would take and its driver's version, or "" if there is none."""
    try:
        return _cuda() if arch == "cuda" else _vulkan()
    except OSError:  # no driver
        return ""


def _cuda() -> str:
    cuda = ctypes.CDLL("nvcuda.dll" if WINDOWS else "libcuda.so.1")
    device, version, name = c_int(), c_int(), create_string_buffer(256)
    # Each call returns 0 on success. A driver may be there without a GPU.
    if cuda.cuInit(0) or cuda.cuDeviceGet(byref(device), 0):
        return ""
    cuda.cuDeviceGetName(name, len(name), device)
    cuda.cuDriverGetVersion(byref(version))
    driver = create_string_buffer(b"unknown", 80)
    with suppress(OSError):
        nvml = ctypes.CDLL("nvml.dll" if WINDOWS else "libnvidia-ml.so.1")
        if not nvml.nvmlInit_v2():
            nvml.nvmlSystemGetDriverVersion(driver, len(driver))
            nvml.nvmlShutdown()
    major, minor = divmod(version.value // 10, 100)
    return f"{name.value.decode()}, driver {driver.value.decode()}, CUDA {major}.{minor}"


def _vulkan() -> str:
    """Every device, since Taichi picks among them by a score of its own."""
    vulkan = ctypes.CDLL("vulkan-1.dll" if WINDOWS else "libvulkan.so.1")
    instance, count = c_void_p(), c_uint32(VULKAN_DEVICES)
    devices = (c_void_p * VULKAN_DEVICES)()
    if vulkan.vkCreateInstance((c_uint32 * 16)(INSTANCE_CREATE_INFO), None, byref(instance)):
        return ""
    names, properties = [], create_string_buffer(4096)
    if vulkan.vkEnumeratePhysicalDevices(instance, byref(count), devices) >= 0:
        for device in devices[: count.value]:
            vulkan.vkGetPhysicalDeviceProperties(c_void_p(device), properties)
            _, driver, _, _, _, name = PROPERTIES.unpack_from(properties)
            names.append(f"{name.partition(bytes(1))[0].decode()}, driver {driver}")
    vulkan.vkDestroyInstance(instance, None)
    chosen = os.environ.get("TI_VISIBLE_DEVICE")
    return "; ".join(names) + (f" (number {chosen})" if names and chosen else "")
