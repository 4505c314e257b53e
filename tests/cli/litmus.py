"""Turns a test in the notation of Vulkan's formal memory model into a compute shader.

A test gives each thread's operations and the values that its reads find. The interpreter runs
workgroups one after another, and the lanes of one in step. So the shader is one sequence of steps,
each guarded by its thread's number, in an order that gives the reads those values.
Storage class 0 is a buffer, and class 1 an image.
"""

import itertools
import re
from dataclasses import dataclass, field

SUBGROUP_SIZE = 4
SCOPES = {"scopesg": 3, "scopewg": 2, "scopeqf": 5, "scopedev": 1}
SEMANTICS = {"semsc0": 0x40, "semsc1": 0x800, "semav": 0x2000, "semvis": 0x4000}
ORDERS = {(False, False): 0, (True, False): 2, (False, True): 4, (True, True): 8}


class Inexpressible(Exception):
    """One dispatch cannot make this execution."""


@dataclass(frozen=True)
class Operation:
    tags: frozenset
    name: str
    values: tuple

    @property
    def reads(self):
        return bool(self.tags & {"ld", "rmw"})

    @property
    def writes(self):
        return bool(self.tags & {"st", "rmw"})


@dataclass
class Test:
    groups: list = field(default_factory=list)  # for each: {local index: its operations}
    races: bool = False


def parse(text):
    test, verdicts, families, index = Test(), set(), 0, 0
    for line in re.split("[;\n]", re.sub("//.*", "", text)):
        head, *rest = line.replace(" = ", " ").split() or [""]
        if head in ("SSW", "SLOC", "avdevice", "visdevice"):
            raise Inexpressible(f"it uses {head}")
        if head == "NEWQF":
            families += 1
        elif head == "NEWWG":
            test.groups.append({})
        elif head == "NEWSG":
            index = -(-(max(test.groups[-1], default=-1) + 1) // SUBGROUP_SIZE) * SUBGROUP_SIZE - 1
        elif head == "NEWTHREAD":
            index += 1
            test.groups[-1][index] = []
        elif head == "SATISFIABLE" and "NOCHAINS" not in rest:
            verdicts |= {word == "#dr>0" for word in rest if word.startswith("#dr")}
        elif head not in ("", "SATISFIABLE", "NOSOLUTION"):
            test.groups[-1][index].append(Operation(
                frozenset(head.split(".")), rest[0] if rest else "", tuple(map(int, rest[1:]))))
    if families > 1:
        raise Inexpressible("it has two queue families")
    if len(verdicts) != 1:
        raise Inexpressible("it says only that an execution is impossible")
    test.races, = verdicts
    return test


def forget_stale_reads(test):
    """The interpreter never reads an old value. A thread's last read hands nothing on, so the same
    accesses race whichever value it finds."""
    for operations in (thread for group in test.groups for thread in group.values()):
        last = [i for i, operation in enumerate(operations) if operation.reads or operation.writes]
        if last and not operations[last[-1]].writes and operations[last[-1]].values == (0,):
            operations[last[-1]] = Operation(operations[last[-1]].tags,
                                             operations[last[-1]].name, ())


def moves(threads):
    """Each operation that can come next, with the threads that take it together."""
    for index, operations in threads.items():
        if not operations:
            continue
        first, together = operations[0], [index]
        if "cbar" in first.tags:
            if not first.tags & {"scopesg", "scopewg"}:
                raise Inexpressible("Vulkan has no control barrier across workgroups")
            together = [other for other in threads if "scopewg" in first.tags
                        or other // SUBGROUP_SIZE == index // SUBGROUP_SIZE]
        if all(threads[other][:1] == [first] for other in together):
            yield index, first, together


def interleave(groups, memory):
    """Steps (workgroup, local index, operation) that give each read its value, or None."""
    if not groups:
        return []
    (number, threads), *later = groups
    if not any(threads.values()):
        return interleave(later, memory)
    for index, operation, together in moves(threads):
        if operation.reads and operation.values[:1] not in ((), (memory.get(operation.name, 0),)):
            continue
        left = {other: rest[other in together:] for other, rest in threads.items()}
        written = {operation.name: operation.values[-1]} if operation.writes else {}
        steps = interleave([(number, left), *later], {**memory, **written})
        if steps is not None:
            return [(number, index, operation), *steps]
    return None


def schedule(test):
    for _ in range(2):
        for order in itertools.permutations(test.groups):
            steps = interleave(list(enumerate(order)), {})
            if steps is not None:
                return steps
        forget_stale_reads(test)
    raise Inexpressible("its workgroups would have to take turns")


def instructions(operation, n, word):
    """The code of step n, on the word with this number. What it reads is %value<n>."""
    tags = operation.tags
    scope = f"%c{next((value for tag, value in SCOPES.items() if tag in tags), 0)}"
    order = ORDERS["acq" in tags, "rel" in tags]
    semantics = f"%c{order + sum(value for tag, value in SEMANTICS.items() if tag in tags)}"
    value = f"%c{operation.values[-1]}" if operation.writes else ""
    if "membar" in tags:
        return [f"OpMemoryBarrier {scope} {semantics}"]
    if "cbar" in tags:
        return [f"OpControlBarrier {scope} {scope} {semantics}"]
    in_image = "sc1" in tags
    pointer = (f"%p{n} = OpImageTexelPointer %ToTexel %image %c{word} %c0" if in_image else
               f"%p{n} = OpAccessChain %ToWord %buffer %c0 %c{word}")
    if tags & {"atom", "rmw"}:
        form = ("OpAtomicStore" if not operation.reads else
                f"%value{n} = OpAtomic{'Exchange' if operation.writes else 'Load'} %uint")
        return [pointer, f"{form} %p{n} {scope} {semantics} {value}"]
    what = "Texel" if in_image else "Pointer"
    operands = (f"Make{what}Available|NonPrivate{what} {scope}" if "av" in tags else
                f"Make{what}Visible|NonPrivate{what} {scope}" if "vis" in tags else
                f"NonPrivate{what}" if "nonpriv" in tags else "")
    if not in_image:
        return [pointer, f"OpStore %p{n} {value} {operands}" if operation.writes else
                f"%value{n} = OpLoad %uint %p{n} {operands}"]
    loaded = f"%i{n} = OpLoad %Image %image"
    if operation.writes:
        return [loaded, f"OpImageWrite %i{n} %c{word} {value} {operands}"]
    return [loaded, f"%t{n} = OpImageRead %uvec4 %i{n} %c{word} {operands}",
            f"%value{n} = OpCompositeExtract %uint %t{n} 0"]


MODULE = """; Version: 1.5
OpCapability Shader
OpCapability Image1D
OpCapability VulkanMemoryModel
OpCapability VulkanMemoryModelDeviceScope
OpMemoryModel Logical Vulkan
OpEntryPoint GLCompute %main "main" %index %group %buffer %image %found
OpExecutionMode %main LocalSize {size} 1 1
OpDecorate %index BuiltIn LocalInvocationIndex
OpDecorate %group BuiltIn WorkgroupId
OpDecorate %Words ArrayStride 4
OpDecorate %Block Block
OpMemberDecorate %Block 0 Offset 0
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 0
OpDecorate %image DescriptorSet 0
OpDecorate %image Binding 1
OpDecorate %found DescriptorSet 0
OpDecorate %found Binding 2
%void = OpTypeVoid
%Main = OpTypeFunction %void
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%uvec3 = OpTypeVector %uint 3
%uvec4 = OpTypeVector %uint 4
%Words = OpTypeRuntimeArray %uint
%Block = OpTypeStruct %Words
%Image = OpTypeImage %uint 1D 0 0 0 2 R32ui
%ToBlock = OpTypePointer StorageBuffer %Block
%ToWord = OpTypePointer StorageBuffer %uint
%ToImage = OpTypePointer UniformConstant %Image
%ToTexel = OpTypePointer Image %uint
%ToIndex = OpTypePointer Input %uint
%ToGroup = OpTypePointer Input %uvec3
%index = OpVariable %ToIndex Input
%group = OpVariable %ToGroup Input
%buffer = OpVariable %ToBlock StorageBuffer
%found = OpVariable %ToBlock StorageBuffer
%image = OpVariable %ToImage UniformConstant
{constants}
%main = OpFunction %void None %Main
%entry = OpLabel
%local = OpLoad %uint %index
%groups = OpLoad %uvec3 %group
%x = OpCompositeExtract %uint %groups 0
%start = OpIMul %uint %x %c{size}
%self = OpIAdd %uint %start %local
{body}
OpReturn
OpFunctionEnd
"""


def translate(test):
    """The shader, and for each step whose read the test prescribes, what it must find. Step n
    writes that to word n of binding 2."""
    steps = schedule(test)
    size = (max(max(group) for group in test.groups) // SUBGROUP_SIZE + 1) * SUBGROUP_SIZE
    names = sorted({operation.name for _, _, operation in steps})
    body, wanted = [], {}
    for n, (group, index, operation) in enumerate(steps):
        width = (1 if "cbar" not in operation.tags else
                 size if "scopewg" in operation.tags else SUBGROUP_SIZE)
        body += [f"%who{n} = OpUDiv %uint %self %c{width}",
                 f"%is{n} = OpIEqual %bool %who{n} %c{(group * size + index) // width}",
                 f"OpSelectionMerge %end{n} None", f"OpBranchConditional %is{n} %step{n} %end{n}",
                 f"%step{n} = OpLabel", *instructions(operation, n, names.index(operation.name))]
        if operation.reads and operation.values:
            wanted[n] = operation.values[0]
            body += [f"%out{n} = OpAccessChain %ToWord %found %c0 %c{n}",
                     f"OpStore %out{n} %value{n}"]
        body += [f"OpBranch %end{n}", f"%end{n} = OpLabel"]
    used = {word for line in body for word in line.split() if word.startswith("%c")}
    constants = [f"{name} = OpConstant %uint {name[2:]}" for name in sorted(used | {f"%c{size}"})]
    return MODULE.format(size=size, constants="\n".join(constants), body="\n".join(body)), wanted
