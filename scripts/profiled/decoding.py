"""A small transformer that decodes one token at a time. Its last line of output is JSON.

Usage: python decoding.py [--compare]. With that, it also decodes with a graph, and under torch.profiler.
"""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import torch

LAYERS, WIDTH, HEADS, WORDS, CONTEXT, TOKENS = 6, 512, 8, 8192, 256, 600
functional = torch.nn.functional


def random(*shape: int) -> Any:
    return torch.randn(*shape, device="cuda", dtype=torch.float16) / WIDTH**0.5


def decoder() -> Callable[[], None]:
    """Return the step. It keeps its token and position on the GPU, so that a graph can replay it."""
    embedding = random(WORDS, WIDTH)
    shapes = ((3 * WIDTH, WIDTH), (WIDTH, WIDTH), (4 * WIDTH, WIDTH), (WIDTH, 4 * WIDTH))
    layers = [[random(*shape) for shape in shapes] for _ in range(LAYERS)]
    caches = [random(2, 1, HEADS, CONTEXT, WIDTH // HEADS) for _ in range(LAYERS)]
    token, position = (torch.zeros(1, dtype=torch.long, device="cuda") for _ in range(2))

    def step() -> None:
        x = embedding[token]
        for (attention, out, up, down), cache in zip(layers, caches, strict=True):
            parts = functional.linear(functional.layer_norm(x, [WIDTH]), attention).view(3, 1, HEADS, 1, -1)
            cache.index_copy_(3, position, parts[1:])
            x = x + functional.linear(
                functional.scaled_dot_product_attention(parts[0], *cache).view(1, -1), out
            )
            hidden = functional.gelu(functional.linear(functional.layer_norm(x, [WIDTH]), up))
            x = x + functional.linear(hidden, down)
        token.copy_(functional.linear(x, embedding).argmax(-1))
        position.add_(1).remainder_(CONTEXT)

    return step


def decode(step: Callable[[], None], tokens: int) -> int:
    start = time.perf_counter_ns()
    for _ in range(tokens):
        step()
    torch.cuda.synchronize()
    return time.perf_counter_ns() - start


def under_torch_profiler(step: Callable[[], None]) -> dict[str, float]:
    """Fewer tokens, as reading the profiler's events takes long. The work is on one stream."""
    tokens = TOKENS // 10
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profiler:
        decode(step, tokens)
    work = [each.time_range for each in profiler.events() if each.device_type.name == "CUDA"]
    busy = sum(each.elapsed_us() for each in work)
    whole = max(each.end for each in work) - min(each.start for each in work)
    return {"gpu_busy": busy / whole, "gpu_ns_a_token": 1000 * busy / tokens}


def main(compare: bool) -> dict[str, float]:
    step = decoder()
    decode(step, 3)
    found = {"plain_ns_a_token": decode(step, TOKENS) / TOKENS}
    if not compare:
        return found
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        step()
    found["graph_ns_a_token"] = decode(graph.replay, TOKENS) / TOKENS
    # Last, since the driver stays slower once it has been traced.
    return found | under_torch_profiler(step)


if __name__ == "__main__":
    with torch.inference_mode():
        print(json.dumps(main("--compare" in sys.argv)))
