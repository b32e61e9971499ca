"""Common operators, modules and features of PyTorch, against its CPU results."""

import copy

import torch
import torch.utils.checkpoint
from torch import nn, randn
from torch.nn import functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch_checks import CASES, TOLERANCES, assert_near, case, check, compare, main

X, Y, POSITIVE = randn(33, 70), randn(33, 70), torch.rand(33, 70) * 0.9 + 0.05
IMAGES, VOLUMES, LONG = randn(2, 4, 10, 12), randn(1, 2, 5, 6, 7), randn(20_000)
SQUARE = randn(12, 12) + 4 * torch.eye(12)
INDICES, LABELS = torch.randint(33, (50,)), torch.randint(70, (33,))
INTEGERS = torch.randint(-50, 50, (3000,))


def each(space, names, *inputs, **options):
    for name in names.split():
        suffix = f" {options['dtype']}" if "dtype" in options else ""
        case(f"{space.__name__}.{name}{suffix}", getattr(space, name), *inputs, **options)


def several(cases, *inputs, **options):
    for name, function in cases.items():
        case(name, function, *inputs, **options)


each(torch, "abs exp expm1 sin cos atan sinh tanh sigmoid erf floor round sign square frac", X)
each(torch, "log log1p log2 sqrt rsqrt reciprocal acos atanh lgamma digamma erfinv logit", POSITIVE)
each(torch, "add mul div pow atan2 maximum hypot logaddexp xlogy eq lt", POSITIVE, POSITIVE.flip(0))
each(torch, "sum mean std var amax argmax norm median count_nonzero tril diag nonzero", X)
each(torch.special, "erfcx i0 ndtr sinc", X)
each(F, "relu gelu silu elu selu mish softplus hardswish leaky_relu logsigmoid glu normalize", X)
each(F, "mse_loss l1_loss smooth_l1_loss huber_loss cosine_similarity pairwise_distance", X, Y)
each(F, "cross_entropy nll_loss multi_margin_loss", X, LABELS)
each(F, "binary_cross_entropy binary_cross_entropy_with_logits", POSITIVE, POSITIVE.flip(0))
each(torch.fft, "fft rfft fft2 rfft2 irfft", X, backward=False)
for dtype in torch.float16, torch.bfloat16, torch.float64:
    each(torch, "exp sum var", X, dtype=dtype)
    each(F, "gelu silu", X, dtype=dtype)
    each(torch, "mm", X, Y.t(), dtype=dtype)
    each(F, "linear", X, Y, randn(33), dtype=dtype)
    each(F, "layer_norm rms_norm", X, (70,), randn(70), dtype=dtype)
    each(F, "softmax log_softmax", X, 1, dtype=dtype)

each(torch, "cumsum cumprod cummax logcumsumexp logsumexp prod sort argsort max", X, 1)
several(
    {
        "long sort": lambda x: x.sort(stable=True),
        "long cumsum": lambda x: x.cumsum(0),
        "long topk": lambda x: x.topk(20),
        "long softmax": lambda x: x.softmax(0),
        "masked select": lambda x: x[x > 0.5],
        "quantile": lambda x: x.quantile(0.25),
        "histc": lambda x: x.detach().histc(8, -4, 4),
        "stft": lambda x: torch.view_as_real(x[:999].stft(64, window=x[:64], return_complex=True)),
    },
    LONG,
)
several(
    {
        "unique": lambda x: x.unique(return_inverse=True, return_counts=True),
        "bincount": lambda x: x.abs().bincount(),
        "searchsorted": lambda x: torch.searchsorted(x.sort()[0], x[:99]),
        "integer arithmetic": lambda x: (x // 7, x % 7, x << 2, x ^ 5, x.to(torch.int8) * 3),
        "isin": lambda x: torch.isin(x, x[:20]),
        "mode": lambda x: x.mode()[0],
        "one hot": lambda x: F.one_hot(x.abs()),
        "repeat interleave": lambda x: x[:99].repeat_interleave(x[:99].abs()),
    },
    INTEGERS,
)
several(
    {
        "index": lambda x, i: x[i],
        "index select": lambda x, i: x.index_select(1, i),
        "index add": lambda x, i: x.index_add(0, i[:33], x),
        "index put": lambda x, i: x.index_put((i,), x[:1], accumulate=True),
        "gather": lambda x, i: x.gather(0, i.view(5, 10)),
        "scatter add": lambda x, i: x.scatter_add(0, i.view(5, 10), x[:5, :10]),
        "scatter reduce": lambda x, i: x.scatter_reduce(0, i.view(5, 10), x[5:10, 10:20], "amax"),
        "embedding": lambda x, i: F.embedding(i.repeat(70), x),
        "embedding bag": lambda x, i: F.embedding_bag(i.view(10, 5), x),
    },
    *(X, INDICES),
)
several(
    {
        "shapes": lambda x, y: (torch.cat([x, y], 1), torch.stack([x, y]), x.roll(3, 1), y.flip(0)),
        "where": lambda x, y: (torch.where(x > y, x, y), x.clamp(-1, 1), x.masked_fill(y > 0, 2)),
        "complex": lambda x, y: torch.view_as_real(
            torch.complex(x, y).exp() @ torch.complex(y, x).T
        ),
        "bmm": lambda x, y: x.view(3, 11, 70) @ y.view(3, 70, 11),
        "einsum": lambda x, y: torch.einsum("bij,bkj->bik", x.view(3, 11, 70), y.view(3, 11, 70)),
        "mv": lambda x, y: x @ y[0],
        "dot": lambda x, y: x[0] @ y[0],
        "outer": lambda x, y: torch.outer(x[0], y[1]),
        "cdist": torch.cdist,
        "kl div": lambda x, y: F.kl_div(x.log_softmax(1), y.softmax(1), reduction="batchmean"),
        "second derivative": lambda x, y: torch.autograd.grad(
            (x @ y.T).sin().sum(), x, create_graph=True
        ),
        "vmap": torch.vmap(torch.func.grad(lambda x, y: (x * y).sin().sum())),
        "checkpoint": lambda x, y: torch.utils.checkpoint.checkpoint(
            torch.mul, x, y, use_reentrant=False
        ),
    },
    *(X, Y),
)
several(
    {
        "max pool": nn.MaxPool2d(3, 2, 1),
        "average pool": nn.AvgPool2d(2),
        "adaptive average pool": nn.AdaptiveAvgPool2d(3),
        "adaptive max pool": nn.AdaptiveMaxPool2d(3),
        "nearest": nn.Upsample(scale_factor=2),
        "bilinear": nn.Upsample(scale_factor=2, mode="bilinear"),
        "bicubic": nn.Upsample(scale_factor=2, mode="bicubic"),
        "antialias": lambda x: F.interpolate(x, (5, 5), mode="bilinear", antialias=True),
        "reflection": nn.ReflectionPad2d(2),
        "replication": nn.ReplicationPad2d(2),
        "pixel shuffle": nn.PixelShuffle(2),
        "unfold": nn.Unfold(3),
        "group norm": nn.GroupNorm(2, 4),
        "response norm": nn.LocalResponseNorm(2),
        "prelu": nn.PReLU(4),
        "weight norm": nn.utils.parametrizations.weight_norm(nn.Conv2d(4, 4, 3)),
        "grid sample": lambda x: F.grid_sample(x, x[..., :2], align_corners=False),
    },
    IMAGES,
)
several({"max pool 3d": nn.MaxPool3d(2), "average pool 3d": nn.AvgPool3d(2)}, VOLUMES)
several({"lstm cell": nn.LSTMCell(70, 9), "gru cell": nn.GRUCell(70, 9)}, X)
several(
    {
        "inverse": torch.linalg.inv,
        "solve": lambda a: torch.linalg.solve(a, a.T),
        "determinant": torch.linalg.det,
        "cholesky": lambda a: torch.linalg.cholesky(a @ a.T),
        "triangular solve": lambda a: torch.linalg.solve_triangular(a, a.T, upper=True),
        "singular values": torch.linalg.svdvals,
        "qr": lambda a: torch.linalg.qr(a)[1].abs(),
        "matrix exponential": lambda a: torch.matrix_exp(a / 4),
        "sparse product": lambda a: a.relu().to_sparse() @ a,
    },
    SQUARE,
    backward=False,
)


def attend(backend, **options):
    def attention(*inputs):
        with sdpa_kernel(backend if inputs[0].is_cuda else SDPBackend.MATH):
            return F.scaled_dot_product_attention(*inputs, **options)

    return attention


FLASH, EFFICIENT = SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION
for width in 32, 64, 128:
    heads = [randn(1, 2, 70, width) for _ in range(3)]
    case(f"flash attention {width}", attend(FLASH, is_causal=True), *heads, dtype=torch.bfloat16)
    case(f"flash attention {width} f16", attend(FLASH), *heads, dtype=torch.float16)
    case(f"efficient attention {width}", attend(EFFICIENT, is_causal=True), *heads)
    case(f"masked attention {width}", attend(EFFICIENT), *heads, randn(70, 70), dtype=torch.float16)
case(
    "grouped attention while decoding",
    attend(FLASH, enable_gqa=True),
    *(randn(1, 4, 1, 64), randn(1, 2, 600, 64), randn(1, 2, 600, 64)),
    dtype=torch.bfloat16,
    backward=False,
)
case("transformer", nn.Transformer(32, 2, 1, 1, 64, 0, batch_first=True), *randn(2, 2, 9, 32))


@check
def encoder_fast_path():
    layer = nn.TransformerEncoderLayer(32, 2, 64, batch_first=True)
    padding = torch.arange(9) >= torch.tensor([[9], [5]])
    with torch.no_grad():
        return compare(
            lambda encoder, x, mask: encoder(x.detach(), src_key_padding_mask=mask),
            *(nn.TransformerEncoder(layer, 2).eval(), randn(2, 9, 32), padding),
        )


def optimize(kind, **options):
    results = []
    for device in "cuda", "cpu":
        weights = [
            X.to(device, copy=True).requires_grad_(),
            Y.to(device, copy=True).requires_grad_(),
        ]
        optimizer = kind(weights, lr=0.1, **options if device == "cuda" else {})
        for _ in range(2):
            optimizer.zero_grad()
            (weights[0] * weights[1]).square().sum().backward()
            nn.utils.clip_grad_norm_(weights, 50)
            optimizer.step()
        results.append(weights)
    return assert_near(*results, TOLERANCES[torch.float32])


for name in ["SGD", "Adam", "AdamW", "RMSprop", "Adagrad", "Adadelta", "NAdam", "RAdam", "Adamax"]:
    CASES[name] = lambda name=name: optimize(getattr(torch.optim, name))
for name in "SGD", "Adam", "AdamW":
    CASES[f"fused {name}"] = lambda name=name: optimize(getattr(torch.optim, name), fused=True)


@check
def random_numbers():
    """Each mean is within five standard errors of the distribution's."""
    count = 4096
    ones = torch.ones(count, device="cuda")
    for values, mean, variance in [
        (torch.rand_like(ones), 1 / 2, 1 / 12),
        (torch.randn_like(ones) ** 2, 1, 2),
        (torch.randint(10, (count,), device="cuda"), 4.5, 8.25),
        (torch.bernoulli(ones / 4), 1 / 4, 3 / 16),
        (F.dropout(ones, 0.5), 1, 1),
        (torch.poisson(3 * ones), 3, 3),
        (ones.clone().exponential_(), 1, 1),
        (torch.distributions.Gamma(2 * ones, ones).sample(), 2, 2),
        (torch.multinomial(ones[:2], count, replacement=True), 1 / 2, 1 / 4),
    ]:
        assert abs(values.double().mean().item() - mean) < 5 * (variance / count) ** 0.5
    assert sorted(torch.randperm(999, device="cuda").tolist()) == list(range(999))


@check
def attention_with_dropout():
    """Values of one come out as one on average."""
    q, v = randn(1, 2, 64, 64).cuda() / 9, torch.ones(1, 2, 64, 64, device="cuda")
    for dtype in torch.float32, torch.bfloat16:
        found = F.scaled_dot_product_attention(q.to(dtype), q.to(dtype), v.to(dtype), dropout_p=0.5)
        assert abs(found.float().mean().item() - 1) < 0.06
        assert found.float().std().item() > 0.06


@check
def gradient_scaling():
    model = nn.Linear(70, 8)
    on_gpu, scaler = copy.deepcopy(model).cuda(), torch.amp.GradScaler(init_scale=128)
    optimizer = torch.optim.SGD(on_gpu.parameters(), lr=1)
    with torch.autocast("cuda"):
        scaler.scale(on_gpu(X.cuda()).square().mean()).backward()
    scaler.step(optimizer)
    scaler.update()
    model(X).square().mean().backward()
    return assert_near([on_gpu.weight], [model.weight - model.weight.grad], TOLERANCES[torch.half])


@check
def graphs_and_streams():
    model = nn.Sequential(nn.Conv2d(4, 8, 3), nn.BatchNorm2d(8), nn.Flatten(), nn.Linear(640, 5))
    on_gpu, x, stream = copy.deepcopy(model).cuda(), torch.zeros_like(IMAGES).cuda(), torch.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with stream:
        on_gpu(x)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        y = on_gpu(x)
    x.copy_(IMAGES.pin_memory(), non_blocking=True)
    graph.replay()
    return assert_near([y], [model(IMAGES)], TOLERANCES[torch.float32])


@check
def data_loader():
    batches = torch.utils.data.DataLoader(X, 11, num_workers=1, pin_memory=True)
    found = torch.cat([batch.cuda(non_blocking=True) * 2 for batch in batches])
    return assert_near([found], [X * 2], 0)


@check
def memory_statistics():
    before, (free, total) = torch.cuda.memory_allocated(), torch.cuda.mem_get_info()
    block = torch.empty(64 << 20, dtype=torch.uint8, device="cuda")
    assert torch.cuda.memory_allocated() - before == block.numel()
    assert torch.cuda.mem_get_info() == (free - block.numel(), total)
    try:
        torch.empty(total, dtype=torch.uint8, device="cuda")
    except torch.OutOfMemoryError:
        return
    raise AssertionError("the card held more than its memory")


@check
def tf32_products():
    torch.set_float32_matmul_precision("high")
    try:
        return compare(F.linear, randn(64, 128), randn(96, 128), randn(96), tolerance=2e-3)
    finally:
        torch.set_float32_matmul_precision("highest")


case("int8 product", torch._int_mm, *(randn(32, 32).mul(30).to(torch.int8) for _ in range(2)))

if __name__ == "__main__":
    main()
