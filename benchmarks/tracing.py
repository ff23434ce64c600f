"""Run the networks at full size on the meta device, which has shapes but no values, as if it were a GPU."""

import weakref
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves


def fused_attention(*arguments: Any, **_settings: Any) -> Tensor:
    return torch.ops.aten._scaled_dot_product_flash_attention(*arguments[:3])[0]


class AsIfCuda(TorchFunctionMode):
    """Attention is fused, and what is copied to the host arrives as zeros."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        if func is functional.scaled_dot_product_attention:
            return fused_attention(*args)
        if func is Tensor.cpu and args[0].is_meta:
            return torch.zeros(args[0].shape, dtype=args[0].dtype)
        return func(*args, **kwargs or {})


class Allocations(TorchDispatchMode):
    """Counts the bytes of every storage that is made on the meta device, until it is freed."""

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.live: dict[int, int] = {}
        self.held = self.peak = 0

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **kwargs or {})
        given = {id(tensor.untyped_storage()) for tensor in tree_leaves((args, kwargs)) if isinstance(tensor, Tensor)}
        for tensor in tree_leaves(result):
            if isinstance(tensor, Tensor) and tensor.is_meta and id(storage := tensor.untyped_storage()) not in given:
                self._count(storage)
        return result

    def _count(self, storage: torch.UntypedStorage) -> None:
        if id(storage) not in self.live:
            self.live[id(storage)] = storage.nbytes()
            self.held += storage.nbytes()
            self.peak = max(self.peak, self.held)
            weakref.finalize(storage, self._free, id(storage))

    def _free(self, key: int) -> None:
        self.held -= self.live.pop(key)
