"""Correct kernels, launched in each way that Triton offers. PyTorch gives the expected values."""

import collections
import mmap
import os
import threading

import numpy
import pytest
import torch
import triton
import triton.language as tl
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.tools.tensor_descriptor import TensorDescriptor


@triton.jit(do_not_specialize=["n", "from_stride", "to_stride"], do_not_specialize_on_alignment=["source", "target"])
def double(source, from_stride, target, to_stride, n):
    at = tl.program_id(0) * 64 + tl.arange(0, 64)
    tl.store(target + at * to_stride, 2 * tl.load(source + at * from_stride, mask=at < n), mask=at < n)


def launch_double(source, target):
    double[(triton.cdiv(len(source), 64),)](source, source.stride(0), target, target.stride(0), len(source))


def test_the_device_is_the_one_asked_for_and_takes_cpu_tensors():
    driver = triton.runtime.driver.active
    assert driver.get_current_target().arch == os.environ["WAVEBREAK_GPU"].partition(":")[0]
    assert driver.get_active_torch_device() == torch.device("cpu")
    with torch.cuda.device(torch.ones(1).device):
        assert torch.cuda.get_device_properties(0).warp_size == driver.get_current_target().warp_size
    assert not torch.cuda.is_available()


def test_cuda_is_answered_with_what_to_write():
    for ask in (lambda: torch.ones(1, device="cuda"), lambda: torch.ones(1).cuda()):
        with pytest.raises(AssertionError, match=r'device="cpu".*get_active_torch_device'):
            ask()


def test_views_of_one_storage():
    matrix = torch.rand(100, 7)
    expected = matrix.clone()
    expected[1:, 5] = 2 * matrix[:-1, 2]
    launch_double(matrix[:-1, 2], matrix[1:, 5])
    assert torch.equal(matrix, expected)


def test_in_place_with_changes_between_launches():
    x = torch.ones(40)
    launch_double(x, x)
    x[7] = 5
    launch_double(x, x)
    assert x.tolist() == [4] * 7 + [10] + [4] * 32


def test_storages_that_overlap():
    array = numpy.arange(100, dtype=numpy.float32)
    launch_double(torch.from_numpy(array[1:])[:30], torch.from_numpy(array[3:])[50:80])
    assert array.tolist() == [*range(53), *range(2, 62, 2), *range(83, 100)]


@pytest.mark.filterwarnings("ignore:The given NumPy array is not writable")
def test_a_file_that_is_mapped_read_only(tmp_path):
    numpy.save(tmp_path / "x.npy", numpy.arange(5000, dtype=numpy.float32))
    out = torch.empty(5000)
    launch_double(torch.from_numpy(numpy.load(tmp_path / "x.npy", mmap_mode="r")), out)
    assert torch.equal(out, 2 * torch.arange(5000.0))


def test_empty_tensors_and_grids():
    launch_double(torch.empty(0), torch.empty(0))
    out = torch.ones(1)
    double[(1,)](torch.empty(0), 1, out, 1, 0)
    assert out.item() == 1


def test_another_thread_keeps_what_it_writes_meanwhile():
    x, counts, is_over = torch.ones(2**12 + 1), [0], threading.Event()

    def count():
        while not is_over.wait(0.0002):
            x[-1] += 1
            counts[0] += 1

    thread = threading.Thread(target=count)
    thread.start()
    for _ in range(20):
        launch_double(x[:-1], x[:-1])
    is_over.set()
    thread.join()
    assert x[-1] == 1 + counts[0] > 1
    assert torch.all(x[:-1] == 2**20)


@triton.jit
def widen(sources, out):
    for row in tl.static_range(len(sources)):
        tl.store(out + row * 4 + tl.arange(0, 4), tl.load(sources[row] + tl.arange(0, 4)).to(tl.float32))


def test_every_dtype_in_a_tuple():
    names = "bool uint8 int8 int16 uint16 int32 uint32 int64 uint64 float16 bfloat16 float32 float64 float8_e5m2"
    sources = [torch.tensor([0, 1, 3, 96]).to(getattr(torch, name)) for name in [*names.split(), "float8_e4m3fn"]]
    out = torch.empty(len(sources) + 1, 4)
    widen[(1,)]((*sources, triton.reinterpret(torch.full((4,), -1, dtype=torch.int8), tl.uint8)), out)
    assert out.tolist() == [*(each.float().tolist() for each in sources), [255] * 4]


Pair = collections.namedtuple("Pair", "small large")


@triton.jit
def scalars(out, flag, pair, nothing, one, half: tl.float16, brain: tl.bfloat16, single, wide: tl.float64):
    values = (flag, pair.small, pair.large, one, half, brain, single, wide)
    for index in tl.static_range(len(values)):
        tl.store(out + index, values[index])


def test_scalars():
    out = torch.empty(8, dtype=torch.float64)
    scalars[(1,)](out, True, Pair(-3, -(2**40)), None, 1, 1.5, -2.5, 0.25, 0.1)
    assert out.tolist() == [1, -3, -(2**40), 1, 1.5, -2.5, 0.25, 0.1]


@triton.jit
def gather_rows(table, address, out):
    at = tl.arange(0, 8)
    row = tl.load(table + tl.program_id(0)).to(tl.pointer_type(tl.float32))
    tl.atomic_add(out + at, tl.load(row + at) * tl.load(address.to(tl.pointer_type(tl.float32))))


def test_atomics_and_pointers_as_numbers():
    rows, factor, out = [torch.full((8,), 10.0**power) for power in range(3)], torch.tensor([0.0, 2.0]), torch.zeros(8)
    addresses = [row.data_ptr() for row in rows]
    table = torch.tensor(addresses)
    gather_rows[(3,)](table, factor[1:].data_ptr(), out)
    assert out.tolist() == [222] * 8
    assert table.tolist() == addresses


@triton.jit
def take_address(row, table):
    tl.store(table, row.to(tl.int64))


def test_a_pointer_that_a_kernel_has_stored():
    row, table, out = torch.ones(8), torch.zeros(1, dtype=torch.int64), torch.zeros(8)
    take_address[(1,)](row, table)
    row.fill_(7)
    factor = torch.ones(1)
    gather_rows[(1,)](table, factor.data_ptr(), out)
    assert out.tolist() == [7] * 8
    assert table.item() == row.data_ptr()


@triton.jit
def keep(number: tl.int64, out):
    tl.store(out, number)


def test_low_addresses_are_told_from_numbers():
    map_32bit = 0x40
    low = torch.frombuffer(mmap.mmap(-1, 4096, mmap.MAP_PRIVATE | map_32bit), dtype=torch.float32).fill_(3)
    factor, out = torch.tensor([0.0, 5.0]), torch.zeros(8)
    gather_rows[(1,)](torch.tensor([low.data_ptr()]), factor[1:].data_ptr(), out)
    assert out.tolist() == [15] * 8
    words = low.view(torch.int64)
    keep[(1,)](low.data_ptr() + 64, words)
    assert words[0] == low.data_ptr() + 64


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_is_told_to_spawn():
    x = torch.ones(4)
    launch_double(x, x)
    child = os.fork()
    if child == 0:
        try:
            launch_double(x, x)
        except RuntimeError as error:
            os._exit("'spawn'" in str(error))
        os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 1


@triton.jit
def add_ones(out, n):
    at = tl.arange(0, 8)
    tl.atomic_add(out + at, 1.0, mask=at < n, sem="relaxed")


def test_atomics_on_an_odd_count_of_halves():
    out = torch.zeros(5, dtype=torch.bfloat16)
    add_ones[(3,)](out, 5)
    assert out.tolist() == [3] * 5


@triton.jit
def product(left, b, c, n):
    right = tl.make_tensor_descriptor(b, [n, n], [n, 1], [32, 32])
    total = tl.dot(left.load([0, 0]), right.load([0, 0]))
    tl.make_tensor_descriptor(c, [n, n], [n, 1], [32, 32]).store([0, 0], total)


def test_tensor_descriptors_and_matrix_cores():
    a, b, c = torch.randn(24, 24).bfloat16(), torch.randn(24, 24).bfloat16(), torch.empty(24, 24)
    product[(1,)](TensorDescriptor.from_tensor(a, [32, 32]), b, c, 24)
    torch.testing.assert_close(c, a.float() @ b.float(), atol=1e-4, rtol=1e-4)


@gluon.jit
def reverse(x, out, LANES: gl.constexpr):
    at = gl.arange(0, 256, layout=gl.BlockedLayout([1], [LANES], [4], [0]))
    shared = gl.allocate_shared_memory(gl.float32, [256], gl.SwizzledSharedLayout(1, 1, 1, [0]), gl.load(x + at))
    gl.store(out + 255 - at, shared.load(at.type.layout))


def test_gluon():
    x, out = torch.rand(256), torch.empty(256)
    reverse[(1,)](x, out, triton.runtime.driver.active.get_current_target().warp_size)
    assert torch.equal(out, x.flip(0))


@triton.jit
def count_launches(count, WEIGHT: tl.constexpr):
    tl.static_assert(WEIGHT > 0)
    tl.atomic_add(count, WEIGHT)


def test_autotuning_tries_each_configuration_once_and_caches_nothing(tmp_path):
    configs = [triton.Config({"WEIGHT": weight}) for weight in (0, 1, 100)]
    tuned = triton.autotune(configs, key=[], cache_results=True)(count_launches)
    count = torch.zeros(1, dtype=torch.int32)
    with triton.knobs.cache.scope():
        triton.knobs.cache.dir = str(tmp_path)
        tuned[(1,)](count)
    assert count.item() == 1 + 100 + 1
    assert list(tmp_path.rglob("*.hsaco")) and not list(tmp_path.rglob("*.autotune.json"))


def test_do_bench_calls_twice():
    count = torch.zeros(1, dtype=torch.int32)
    times = triton.testing.do_bench(lambda: count_launches[(1,)](count, 1), quantiles=[0.5, 0.2, 0.8])
    assert count.item() == 2
    assert len(times) == 3 and min(times) > 0


@triton.jit(debug=True)
def positive(x):
    values = tl.load(x + tl.arange(0, 64))
    tl.device_print("x", values)
    tl.device_assert(values > 0, "not positive")


def test_device_print(capfd):
    positive[(1,)](torch.arange(1, 65, dtype=torch.int32), num_warps=1)
    assert sorted(capfd.readouterr().out.splitlines()) == [f"pid (0, 0, 0) idx ({i:2}) x: {i + 1}" for i in range(64)]


def test_a_failed_assertion_raises_and_the_device_goes_on(capfd):
    with pytest.raises(RuntimeError, match="positive aborted"):
        positive[(1,)](torch.arange(64, dtype=torch.int32), num_warps=1)
    assert "device assertion failed: 'not positive'" in capfd.readouterr().err
    test_device_print(capfd)


def test_mistakes_in_a_launch():
    with pytest.raises(ValueError, match="'target' is on the device meta"):
        launch_double(torch.ones(4), torch.ones(4, device="meta"))
    with pytest.raises(RuntimeError, match=r"cannot have the grid \(-1, 1, 1\)"):
        double[(-1,)](torch.ones(4), 1, torch.ones(4), 1, 4)
