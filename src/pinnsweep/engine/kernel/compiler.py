"""From generated IR to machine code, through a cache on disk."""

import hashlib
import os
import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import llvmlite
from llvmlite import binding, ir

from pinnsweep.cache import cache_folder, compiling
from pinnsweep.files import digest, source_digest, write_bytes


class Target(NamedTuple):
    """The machine and the precision that code is written for."""

    precision: str
    cpu: str
    features: str
    vector_bytes: int
    registers: int

    @property
    def lanes(self) -> int:
        return self.vector_bytes // (8 if self.precision == "float64" else 4)

    @property
    def block(self) -> tuple[int, int]:
        """A matrix product's rows and columns of sums. With one row of operands, they fit in the registers."""
        return (6, 4) if self.registers >= 32 else (6, 2)

    @property
    def vector(self) -> ir.VectorType:
        return ir.VectorType(ir.DoubleType() if self.precision == "float64" else ir.FloatType(), self.lanes)


@cache
def host_target(precision: str) -> Target:
    """This CPU, or the one that numba's variables name."""
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    named = os.environ.get("NUMBA_CPU_NAME")
    cpu = named or binding.get_host_cpu_name()
    features = os.environ.get("NUMBA_CPU_FEATURES", "" if named else binding.get_host_cpu_features().flatten())
    # A CPU's name implies features that no list shows, so ask LLVM which registers it would use.
    probe = binding.parse_assembly(
        "define void @f(ptr %p) { store <8 x double> splat (double 1.0), ptr %p\n ret void }"
    )
    assembly = _machine(cpu, features).emit_assembly(probe)
    vector_bytes = 64 if "zmm" in assembly else 32 if "ymm" in assembly else 16
    return Target(precision, cpu, features, vector_bytes, 16 if "mm" in assembly and vector_bytes < 64 else 32)


def _machine(cpu: str, features: str) -> binding.TargetMachine:
    return binding.Target.from_default_triple().create_target_machine(cpu, features, opt=3, jit=True)


@cache
def compiled(write: Callable[..., None], target: Target, *arguments: Hashable) -> binding.ExecutionEngine:
    """The functions that write(module, target, *arguments) defines. The arguments' text must identify them."""
    sources = source_digest("problem", "objective", "engine/kernel")
    name = digest([write.__name__, target, repr(arguments), sources, llvmlite.__version__])
    path = cache_folder() / "kernels" / name
    if (code := _stored(path)) is None:
        with compiling(name):
            if (code := _stored(path)) is None:
                module = ir.Module()
                write(module, target, *arguments)
                code = _compile(module, target)
                with suppress(OSError):
                    write_bytes(path, hashlib.sha256(code).digest() + code)
    library = binding.create_mcjit_compiler(binding.parse_assembly(""), _machine(target.cpu, target.features))
    library.add_object_file(binding.ObjectFileRef.from_data(code))
    library.finalize_object()
    return library


_LOADING = threading.Lock()
"""Of two threads that loaded the same module, one would be left with code that the cache does not keep alive."""


@cache
def address(name: str, write: Callable[..., None], target: Target, *arguments: Hashable) -> int:
    """Of one of those functions."""
    with _LOADING:
        return compiled(write, target, *arguments).get_function_address(name)


def _stored(path: Path) -> bytes | None:
    """None where the file is absent or damaged: running damaged code would give wrong numbers."""
    with suppress(OSError):
        data = path.read_bytes()
        if hashlib.sha256(data[32:]).digest() == data[:32]:
            return data[32:]
    return None


def _compile(module: ir.Module, target: Target) -> bytes:
    machine = _machine(target.cpu, target.features)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    parsed = binding.parse_assembly(str(module))
    parsed.verify()
    options = binding.create_pipeline_tuning_options(speed_level=2)
    options.loop_unrolling = False
    passes = binding.create_pass_builder(machine, options)
    passes.getModulePassManager().run(parsed, passes)
    return machine.emit_object(parsed)
