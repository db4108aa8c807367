import ctypes

from mlpie.work.registry import TaskArguments, perform


class Hog(TaskArguments, name="tests.hog"):
    pass


@perform.register
def hog(_: Hog, task: object):
    ctypes.PyDLL(None).sleep(600)
