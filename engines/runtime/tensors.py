"""Fill networks from weight files one tensor at a time, and bring results back from the device."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor, nn

from engines.errors import UserError
from engines.runtime.checkpoint_files import UNMAPPED


@dataclass(frozen=True)
class Tensors:
    origin: str  # for messages
    shapes: Mapping[str, Sequence[int]]
    read: Callable[[str], Tensor]

    def check(self, network: nn.Module) -> None:
        """Raise UserError if a tensor is missing, spare or misshapen. The libraries only warn of that."""
        expected = {name: list(tensor.shape) for name, tensor in network.state_dict().items()}
        for name in sorted(expected.keys() | self.shapes.keys()):
            if name not in expected or name not in self.shapes:
                fault = f"{'lack' if name in expected else 'have a stray tensor,'} {name}"
            elif list(self.shapes[name]) != expected[name]:
                fault = f"have {name} as {list(self.shapes[name])} for {expected[name]}"
            else:
                continue
            raise UserError(f"The weights in {self.origin} {fault}, so they are another model's. Download them again.")


def open_tensors(files: Sequence[Path]) -> Tensors:
    places, shapes = {}, {}
    for file in files:
        with safe_open(file, "pt", backend=UNMAPPED) as opened:
            for name in opened.keys():  # noqa: SIM118 - it is no dict
                places[name], shapes[name] = file, opened.get_slice(name).get_shape()

    def read(name: str) -> Tensor:
        with safe_open(places[name], "pt", backend=UNMAPPED) as opened:
            return opened.get_tensor(name)

    return Tensors(str(files[0].parent), shapes, read)


def fill(part: nn.Module, tensors: Tensors, name: str, device: str, dtype: torch.dtype) -> None:
    """Give weights to the part of a network called `name`, which was built on the meta device."""
    state = {key: tensors.read(f"{name}.{key}").to(device, dtype) for key in part.state_dict()}
    part.load_state_dict(state, assign=True)
    part.requires_grad_(False)


def to_host(results: Iterable[Tensor]) -> Iterator[Tensor]:
    """Yield results on the host. From CUDA each comes once the next has begun, so that the device does not wait."""
    copying: list[tuple[Tensor, torch.Event]] = []
    for result in results:
        if not result.is_cuda:
            yield result.cpu()
            continue
        copying.append((result.to("cpu", non_blocking=True), torch.accelerator.current_stream().record_event()))
        if len(copying) > 1:
            yield _arrived(*copying.pop(0))
    yield from (_arrived(*copy) for copy in copying)


def _arrived(copy: Tensor, event: torch.Event) -> Tensor:
    event.synchronize()
    return copy
