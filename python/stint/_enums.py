"""The library's enumerations."""

import enum


class Type(enum.IntEnum):
    """What a scope stands for. Reports total the time of each type."""

    Operator = 0
    Dataloader = 1
    ProfileStep = 2
    UserDefined = 7
    OperatorInner = 8
    Forward = 9
    Backward = 10
    Optimization = 11
    Communication = 12
    PythonOp = 13
    PythonUserDefined = 14
    Pass = 17
    Compile = 18


class Unit(enum.IntEnum):
    """How a metric's values are shown. Its first sample decides."""

    Value = 0
    Bytes = 1
    Nanoseconds = 2
