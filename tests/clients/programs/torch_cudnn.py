"""What PyTorch asks cuDNN for, against its CPU results."""

import torch
from torch import nn, randn
from torch.nn import functional
from torch.nn.utils import rnn
from torch_checks import TOLERANCES, assert_near, case, check, compare, main

TYPES = {"f32": torch.float32, "f64": torch.float64, "f16": torch.float16, "bf16": torch.bfloat16}
LAYOUTS = {4: torch.channels_last, 5: torch.channels_last_3d}

CONVOLUTIONS = {
    "plain": (nn.Conv2d(8, 40, 3, padding=1), (2, 8, 9, 10)),
    "wide": (nn.Conv2d(16, 136, 1), (2, 16, 8, 8)),
    "strided": (nn.Conv2d(3, 10, (7, 4), (2, 3), (3, 0)), (2, 3, 15, 14)),
    "skipping": (nn.Conv2d(8, 8, 1, 2), (1, 8, 7, 7)),
    "dilated": (nn.Conv2d(12, 8, 3, 2, 2, (2, 3), groups=2), (2, 12, 11, 12)),
    "depthwise": (nn.Conv2d(8, 16, 3, 1, 1, groups=8), (2, 8, 9, 9)),
    "transposed": (nn.ConvTranspose2d(8, 6, 4, 2, 1, 1), (2, 8, 5, 6)),
    "1d": (nn.Conv1d(5, 9, 5, 2, 2), (3, 5, 300)),
    "1d long filter": (nn.Conv1d(4, 4, 41, padding=20), (1, 4, 50)),
    "3d": (nn.Conv3d(4, 8, 3, (1, 2, 1), 1), (1, 4, 5, 6, 7)),
}
NORMS = {
    "features": (nn.BatchNorm1d(37), (20, 37)),
    "1d": (nn.BatchNorm1d(5), (4, 5, 33)),
    "2d": (nn.BatchNorm2d(6), (5, 6, 31, 30)),
    "3d": (nn.BatchNorm3d(40), (2, 40, 3, 2, 3)),
    "instance": (nn.InstanceNorm2d(3, affine=True), (2, 3, 5, 5)),
    "inference": (nn.BatchNorm2d(6).eval(), (2, 6, 7, 7)),
}
for norm, _ in NORMS.values():
    nn.init.normal_(norm.weight)
    nn.init.normal_(norm.bias)

for type_name, dtype in TYPES.items():
    for kind, table in ("convolution", CONVOLUTIONS), ("norm", NORMS):
        for name, (module, shape) in table.items():
            x = randn(shape) + (kind == "norm") * 3
            case(f"{kind} {name} {type_name}", module, x, dtype=dtype)
            if x.dim() in LAYOUTS:
                last = x.contiguous(memory_format=LAYOUTS[x.dim()])
                case(f"{kind} {name} {type_name} channels last", module, last, dtype=dtype)

case("convolution tf32", nn.Conv2d(32, 64, 3, padding=1), randn(2, 32, 32, 32), tolerance=2e-3)
case("norm far from zero", nn.BatchNorm2d(2), randn(4, 2, 30, 30) + 1000, tolerance=3e-4)


@check
def convolution_without_tf32():
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        return compare(nn.Conv2d(32, 64, 3, padding=1), randn(2, 32, 32, 32), backward=False)


@check
def convolution_benchmarked():
    with torch.backends.cudnn.flags(enabled=True, benchmark=True, allow_tf32=False):
        return compare(nn.Conv2d(4, 8, 3), randn(1, 4, 8, 8))


@check
def convolution_fused():
    x, w, z, bias = randn(2, 4, 6, 6), randn(8, 4, 3, 3), randn(2, 8, 6, 6), randn(8)
    window = (1, 1), (1, 1), (1, 1), 1
    plain = functional.conv2d(x, w, bias, *window)
    x, w, bias = x.cuda(), w.cuda(), bias.cuda()
    found = [
        torch.cudnn_convolution_relu(x, w, bias, *window),
        torch.cudnn_convolution_add_relu(x, w, z.cuda(), 0.5, bias, *window),
    ]
    return assert_near(found, [plain.relu(), (plain + z / 2).relu()], TOLERANCES[torch.float32])


def packed(module, x):
    output, state = module(rnn.pack_padded_sequence(x, [2, 5, 3], enforce_sorted=False))
    return output.data, state


for name, module in {
    "lstm": nn.LSTM(7, 10),
    "lstm deep": nn.LSTM(7, 40, 3, bidirectional=True),
    "lstm projected": nn.LSTM(7, 10, 2, bidirectional=True, proj_size=4),
    "gru": nn.GRU(7, 9, 2, bidirectional=True),
    "gru unbiased": nn.GRU(7, 9, bias=False, batch_first=True),
    "tanh": nn.RNN(7, 9, 2),
    "relu": nn.RNN(7, 9, nonlinearity="relu", bidirectional=True),
}.items():
    case(f"recurrent {name}", module, randn(5, 3, 7))
    if not module.batch_first:
        case(f"recurrent {name} packed", packed, module, randn(5, 3, 7), dtype=torch.float64)
case("recurrent f16", nn.LSTM(8, 16, 2), randn(4, 2, 8), dtype=torch.float16)
case("recurrent inference", nn.LSTM(8, 16, 2).eval(), randn(4, 2, 8), backward=False)
case(
    "recurrent with states",
    lambda lstm, x, h, c: lstm(x, (h, c)),
    *(nn.LSTM(3, 5, 2), randn(4, 2, 3), randn(2, 2, 5), randn(2, 2, 5)),
)


@check
def recurrent_dropout():
    """Two layers that pass their input on, so that the output and the gradient show the mask."""
    network = nn.RNN(50, 50, 2, "relu", bias=False, dropout=0.25).cuda()
    for name, weight in network.named_parameters():
        weight.data.copy_(torch.eye(50) * ("ih" in name))
    x = torch.ones(4, 10, 50, device="cuda", requires_grad=True)
    first, second = network(x)[0], network(x)[0]
    first.sum().backward()
    assert_near([first.unique(), x.grad], [torch.tensor([0, 4 / 3]), first.cpu()], 1e-6)
    assert abs((first == 0).float().mean().item() - 0.25) < 0.04  # four standard deviations
    assert not torch.equal(first, second)


case(
    "grid sample",
    lambda x, grid: functional.grid_sample(x, grid, align_corners=True),
    *(randn(2, 3, 5, 6), randn(2, 4, 7, 2)),
)


def ctc(x):
    targets = torch.tensor([1, 2, 2, 5, 3, 1, 3], dtype=torch.int32)
    return functional.ctc_loss(x.log_softmax(2), targets, [9] * 3, [4, 1, 2], reduction="none")


case("ctc loss", ctc, randn(9, 3, 6))

if __name__ == "__main__":
    main()
