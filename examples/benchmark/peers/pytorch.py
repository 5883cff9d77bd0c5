"""The everyday rows in PyTorch, in full f32, served to src/pytorch.rs as lines of JSON."""

import concurrent.futures
import json
import multiprocessing
import os
import sys
import time
from pathlib import Path

CACHE = Path(__file__).parent / "inductor"
os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(CACHE)
# The rows compile in processes of their own, which need no further ones.
os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"

try:
    import torch
    import torch._inductor.config
    import torch.nn.functional as F
except ImportError:
    print(json.dumps({"Err": "python3 has no torch"}))
    sys.exit()

# Only for trying this script where there is no GPU.
DEVICE = os.environ.get("BENCHMARK_TORCH_DEVICE", "cuda")

torch.backends.cuda.matmul.allow_tf32 = False
torch.backends.cudnn.allow_tf32 = False
torch.backends.cudnn.benchmark = True
torch.set_grad_enabled(False)
# Block sizes that won while the other rows were compiling, on a busy GPU, must not be kept.
torch._inductor.config.autotune_local_cache = False


def scrambled(stream, shape):
    """`scramble` of src/data.rs for each element. Masks make the signed shifts unsigned."""
    x = torch.arange(torch.Size(shape).numel(), device=DEVICE) + ((stream << 40) + 1)
    for _ in range(3):
        x = (x ^ ((x >> 31) & (2**33 - 1))) * (0x9E3779B97F4A7C15 - 2**64)
    return ((x >> 8) & (2**56 - 1)).reshape(shape)


def noise(*shape):
    return lambda stream: 0.5 + (scrambled(stream, shape) >> 34).float() / 2**23


def below(bound, *shape, dtype=torch.int32):
    return lambda stream: ((scrambled(stream, shape) >> 16) % bound).to(dtype)


def matrix(*shape):
    return [noise(*shape)]


def factors(m, n, k):
    return [noise(m, k), noise(k, n)]


def stretch(x):
    low, high = torch.aminmax(x, dim=1, keepdim=True)
    return (x - low) / (high - low)


def advance(s):
    return torch.cat([s[:, :2] + 0.125 * s[:, 2:4], s[:, 2:3], s[:, 3:4] - 0.25, s[:, 4:] + 0.125], 1)


def chase(cells):
    ahead = (cells + 1) & 3
    north, south, west, east = (cells.roll(by, axis) == ahead for axis in (0, 1) for by in (1, -1))
    return torch.where(north | south | west | east, ahead, cells)


def descend(x, r, p, norm):
    middle = p[1:-1, 1:-1]
    q = F.pad(4.1 * middle - p[1:-1, :-2] - p[1:-1, 2:] - p[:-2, 1:-1] - p[2:, 1:-1], 4 * (1,))
    alpha = norm / (p * q).sum()
    r = r - alpha * q
    next_norm = (r * r).sum()
    return x + alpha * p, r, r + next_norm / norm * p, next_norm


def conjugate_gradients(source, compiled):
    """A call that replays one CUDA graph of all the iterations."""
    step = torch.compile(descend, dynamic=False, fullgraph=True) if compiled else descend

    def solve():
        r = F.pad(source[1:-1, 1:-1], 4 * (1,))
        state = torch.zeros_like(r), r, r.clone(), (r * r).sum()
        for _ in range(50):
            state = step(*state)
        return state[0]

    if DEVICE != "cuda":
        return solve
    solve()
    wait()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        x = solve()

    # The graph reads `source`, which `solve` keeps alive.
    def replay(_keep=solve):
        graph.replay()
        return x

    return replay


# Each row's work, and its inputs for given sizes, in the order in which the Rust side makes them.
ROWS = {
    "log-softmax": (lambda x: x.log_softmax(1), matrix),
    "rms-norm": (lambda x, gain: F.rms_norm(x, gain.shape, gain, 1e-6), lambda m, n: [noise(m, n), noise(n)]),
    "short-rows": (lambda x: F.normalize(x, dim=1), matrix),
    "long-rows": (lambda x: (-4 * x).softmax(1), matrix),
    "stretch": (stretch, matrix),
    "argmax": (lambda x: x.argmax(1), matrix),
    "argmin": (lambda x: x.argmin(1), matrix),
    "prefix-u32": (lambda x: x.cumsum(1, dtype=torch.int32), lambda m, n: [below(100, m, n)]),
    "prefix-f32": (lambda x: (0.25 * x).cumsum(1), matrix),
    "running-max": (lambda x: x.cummax(1).values - x, matrix),
    "ordered-sum": (lambda x: x.sum(1), matrix),
    "ordered-norm": (lambda query, x: (x - query).norm(dim=1), lambda m, n: [noise(n), noise(m, n)]),
    "column-reduce": (lambda x: x.sum(0), matrix),
    "column-outer": (lambda weights, x: weights @ x, lambda m, n: [noise(m), noise(m, n)]),
    "channel-means": (lambda x: x.mean((0, 2)), matrix),
    "normal-product": (lambda a, x: (a @ x) @ a, lambda m, n: [noise(m, n), noise(n)]),
    "triangular": (lambda a, b: a.tril() @ b, lambda m, n: factors(m, n, m)),
    "upper-half": (lambda x: (x.T @ x).triu(), lambda n, k: [noise(k, n)]),
    "gathered": (lambda x, words, picks: x @ words.index_select(0, picks).T,
                 lambda m, n, k: [noise(m, k), noise(5 * n, k), below(5 * n, n)]),
    "flat": (lambda a, b: a @ b, factors),
    "guarded": (lambda a, b: F.threshold(a, 0.625, 0.0) @ b, factors),
    "accumulated": (lambda a, b, c: c.addmm_(a, b), lambda m, n, k: [*factors(m, n, k), noise(m, n)]),
    "asserted": (lambda a, b: a @ b, factors),
    "few-outputs": (lambda x, y: x.T @ y, lambda m, n, k: [noise(k, m), noise(k, n)]),
    "conv-layer": (lambda x, filters: F.conv2d(x, filters, padding=1),
                   lambda images, c, f, side: [noise(images, c, side, side), noise(f, c, 3, 3)]),
    "attention": (lambda q, k, v: F.scaled_dot_product_attention(q, k, v), lambda heads, n: 3 * [noise(1, heads, n, 32)]),
    "nearest": (lambda p, c: torch.addmm((c * c).sum(1), p, c.T, alpha=-2).argmin(1),
                lambda m, n, k: [below(32, rows, k, dtype=torch.float32) for rows in (m, n)]),
    "transpose": (lambda x: x.T.contiguous(), matrix),
    "channels-last": (lambda x: x.transpose(1, 2).contiguous(), matrix),
    "permute": (lambda x: x.permute(2, 0, 1).contiguous(), matrix),
    "structs": (advance, lambda n: [noise(n, 5)]),
    "gather": (lambda table, picks: table.index_select(0, picks), lambda m, n: [noise(m, n), below(m, m)]),
    "scatter-add": (lambda at, x, sums: sums.index_add_(0, at, x), lambda n, m: [below(m, n), noise(n), noise(m)]),
    "wrap-rem": (chase, lambda m, n: [below(4, m, n, dtype=torch.uint8)]),
    "wrap-euclid": (lambda x: sum(x.roll((dy, dx), (0, 1)) for dy in (1, 0, -1) for dx in (1, 0, -1)) / 9, matrix),
    "pipeline": (lambda x: ((3 * x - 1.75).abs() * x + 0.5).clamp(max=1.5), matrix),
    "cg-4096": (conjugate_gradients, lambda n: [noise(n, n)]),
    "cg-256": (conjugate_gradients, lambda n: [noise(n, n)]),
}


def bind(problem, compiled):
    """The problem's work, as a call on fresh data."""
    work, inputs = ROWS[problem["name"]]
    arrays = [make(stream) for stream, make in enumerate(inputs(*problem["sizes"]))]
    if work is conjugate_gradients:
        return work(*arrays, compiled)
    if compiled:
        work = torch.compile(work, dynamic=False, fullgraph=True)
    return lambda: work(*arrays)


def mark(problem):
    return CACHE / "-".join(map(str, [problem["name"], *problem["sizes"]]))


def fill_cache(problem):
    bind(problem, compiled=True)()
    mark(problem).touch()


def wait():
    if DEVICE == "cuda":
        torch.cuda.synchronize()


class Server:
    """Each method answers one `Request`."""

    def __init__(self):
        self.calls = {}

    def warm(self, problems):
        if DEVICE == "cuda" and not torch.cuda.is_available():
            raise RuntimeError("it finds no GPU")
        CACHE.mkdir(exist_ok=True)
        cold = [problem for problem in problems if not mark(problem).exists()]
        workers = max(1, min(12, os.cpu_count() - 1))
        with concurrent.futures.ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
            # A row that fails here fails again in `enter`, which reports it.
            for problem in cold:
                pool.submit(fill_cache, problem)
            # Meanwhile this process loads its own compiler.
            torch.compile(lambda x: x + 1)(torch.ones(8, device=DEVICE))
        wait()

    def enter(self, problem, compiled, length, indices):
        self.calls[compiled] = call = bind(problem, compiled)
        output = call().flatten()
        if len(output) != length:
            raise ValueError(f"its output has {len(output)} elements")
        # JSON has no NaN, and no row gives this number.
        return output[indices].double().nan_to_num(-1e30).tolist()

    def time(self, compiled, budget, shortest):
        """Seconds a call in each batch, as src/clock.rs finds them."""
        call, batch, samples = self.calls[compiled], 1, []
        wait()
        end = time.perf_counter() + budget
        while not samples or time.perf_counter() < end:
            began = time.perf_counter()
            for _ in range(batch):
                call()
            wait()
            took = time.perf_counter() - began
            if took < shortest:
                batch *= 4
            else:
                samples.append(took / batch)
        return samples


def serve():
    # Whatever a library prints must stay out of the replies.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    server = Server()
    for line in sys.stdin:
        [(method, arguments)] = json.loads(line).items()
        try:
            reply = {"Ok": getattr(server, method)(**arguments) or []}
        except Exception as error:
            reply = {"Err": (str(error).strip() or repr(error)).splitlines()[0]}
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    serve()
