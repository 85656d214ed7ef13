"""Logs of every era, as applications really leave them."""

import io
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_passes, cli, jobs

from benchdnn_py.replay.batch import Batch
from benchdnn_py.replay.log import Log

WINDOW = "_ih7oh7kh3sh1dh0ph1_iw7ow7kw3sw1dw0pw1"
MKLDNN, MKLDNN_1, DNNL = "mkldnn_verbose,exec,", "mkldnn_verbose,exec,cpu,", "dnnl_verbose,exec,cpu,"
ONEDNN, V1 = "onednn_verbose,exec,cpu,", "onednn_verbose,v1,primitive,exec,cpu,"
ABC = "f32::blocked:abc:f0"
ELU = "exec,cpu,eltwise,jit:avx2,forward_training,data_f32::blocked:ab:f0,,alg:eltwise_elu alpha:0.5 beta:0,2x8"
ERAS = {
    # 0.x
    f"{MKLDNN}convolution,jit:avx2,forward_training,fsrc:nChw8c fwei:gOIhw8i8o fbia:x fdst:nChw8c,"
    f"alg:convolution_direct,mb2_g1ic16oc16{WINDOW}": "conv --stag=aBcd8b --dtag=aBcd8b g1mb2ic16ih7oc16kh3ph1",
    f"{MKLDNN}convolution,jit_int8:avx512_core,forward_inference,fsrc:nhwc fwei:OIhw4i16o4i_s8s8 fbia:undef fdst:nhwc,"
    f"alg:convolution_direct,mb2_ic16oc16{WINDOW}": "conv --dir=FWD_I --dt=u8:s8:u8 --stag=acdb --dtag=acdb "
    "ic16ih7oc16kh3ph1",
    f"{MKLDNN}reorder,jit:uni,undef,in:f32_nchw out:s8_nChw8c,num:1,2x16x7x7": "reorder --ddt=s8 --stag=abcd "
    "--dtag=aBcd8b 2x16x7x7",
    f"{MKLDNN}sum,simple:any,undef,in:f32_nc out:f32_nc,num:3,2x16": "sum --sdt=f32:f32:f32 --stag=ab --dtag=ab 2x16",
    f"{MKLDNN}batch_normalization,jit:avx2,backward,fdata:nChw8c fdiff:nChw8c,flags:6,mb2ic8ih5iw5": "bnorm "
    "--dir=BWD_DW --tag=aBcd8b --flags=CHR ic8ih5",
    f"{MKLDNN}eltwise,jit:avx2,forward_training,fdata:nchw fdiff:undef,alg:eltwise_soft_relu,mb2ic8ih5iw3": "eltwise "
    "--tag=abcd --alg=soft_relu --alpha=1 2x8x5x3",
    f"{MKLDNN}inner_product,gemm:blas,forward_training,fsrc:nchw fwei:oihw fbia:x fdst:nc,,mb2ic72oc10": "ip "
    "--dtag=ab ic72oc10",
    f"{MKLDNN}pooling,jit:avx,forward_inference,fdata:nChw8c fws:undef,alg:pooling_avg_exclude_padding,"
    "mb2ic8_ih6oh3kh2sh2ph0_iw6ow3kw2sw2pw0": "pool --dir=FWD_I --tag=aBcd8b --alg=avg_np ic8ih6kh2sh2",
    f"{MKLDNN}softmax,ref:any,forward_inference,fdata:nc fdiff:undef,,mb2ic10": "softmax --dir=FWD_I --stag=ab "
    "--dtag=ab 2x10",
    f"{MKLDNN}lrn,jit:avx2,forward_training,fdata:nchw fdiff:undef,alg:lrn_across_channels,mb2ic8ih5iw5": "lrn "
    "--tag=abcd ic8ih5",
    f"{MKLDNN}shuffle,ref:any,forward_training,dt:u8 fmt:nc,axis:1 group_size:4,2x8": "shuffle --dt=u8 --tag=ab "
    "--group=4 2x8",
    f"{MKLDNN}rnn,ref:any,forward_inference,fdata:tnc fwei:rnn_packed,alg:vanilla_lstm_bidirectional_sum,"
    "l1t3mb2sic8slc8dic8dlc8": "rnn --tag=abc:any:abc --alg=VANILLA_LSTM --direction=sum t3sic8",
    # 1.0
    f"{MKLDNN_1}eltwise,jit:avx2,forward_training,data_{ABC},alg:eltwise_bounded_relu:6:0,2x8x5": "eltwise --tag=abc "
    "--alg=clip --beta=6 2x8x5",
    f"{MKLDNN_1}rnn,ref:any,forward_training,src_layer_{ABC}src_iter_f32::blocked:abcd:f0 wei_layer_f32::rnn_packed::f0"
    f" bias_f32::blocked:abcd:f0dst_layer_f32::blocked:bac:f0dst_iter_undef::undef::f0,"
    "alg:lbr_gru_unidirectional_right2left,l1t3mb2sic8slc8dic8dlc8": "rnn --prop=FWD_D --tag=abc:any:bac --alg=LBR_GRU "
    "--direction=right2left t3sic8",
    # 1.1 to 2.2
    f"{DNNL}convolution,jit_int8:avx2,forward_inference,src_s8::blocked:acb:f0 wei_s8:p:blocked:ABc2b8a4b:f3 "
    "bia_undef::undef::f0 dst_u8::blocked:acb:f0,scratchpad_mode:user;oscale:2;post_ops:'sum:0.5;eltwise_relu;';,"
    "alg:convolution_direct,mb2_ic8oc8_ih1oh1kh1sh1dh0ph0_iw9ow7kw3sw1dw0pw0": "conv --dir=FWD_I --dt=s8:s8:u8 "
    "--stag=acb --dtag=acb --attr-oscale=per_oc:0.5 --attr-post-ops=sum:0.5+relu --attr-scratchpad=user ic8iw9oc8kw3",
    f"{DNNL}matmul,gemm:jit,undef,src_u8::blocked:abc:f0 wei_s8::blocked:abc:f0 bia_{ABC}_mask4 dst_{ABC},"
    "oscale:0:0.25;zero_points:'src:0:3_dst:0:*';,,b2m3n4k5": "matmul --dt=u8:s8:f32 --stag=abc --wtag=abc --dtag=abc "
    "--bia-dt=f32 --bia_mask=4 --attr-oscale=common:0.25 --attr-zero-points=src:common:3+dst:common:1 2x3x5:2x5x4",
    f"{DNNL}binary,jit:uni,undef,src_{ABC} src_{ABC} dst_{ABC},scales:'src:0:2_src:0:3';,alg:binary_mul,"
    "2x8x3:1x8x1 2x8x3": "binary --stag=abc:abc --dtag=abc --alg=mul --attr-scales=src:common:2+src1:common:3 "
    "2x8x3:1x8x1",
    f"{DNNL}resampling,simple:any,forward_training,src_{ABC}  dst_{ABC},,"
    "alg:resampling_linear,2x8x3 2x8x7": "resampling --tag=abc --alg=linear ic8iw3ow7",
    f"{DNNL}layer_normalization,simple:any,forward_inference,data_{ABC} stats_undef::undef::f0,,flags:S,2x3x8": "lnorm "
    "--dir=FWD_I --tag=abc --flags=CH 2x3x8",
    # 2.3 to 2.7
    f"{ONEDNN}softmax_v2,jit:avx2,forward_training,src_{ABC} dst_{ABC},,alg:softmax_log axis:2,2x3x8": "softmax "
    "--stag=abc --dtag=abc --alg=LOGSOFTMAX --axis=2 2x3x8",
    f"{ONEDNN}matmul,gemm:jit,undef,src_{ABC} wei_{ABC} dst_{ABC},attr-post-ops:eltwise_hardswish+eltwise_tanh:0:0:2+"
    "binary_add:f32:4 ,,2x3x5:1x5x4:2x3x4": "matmul --stag=abc --wtag=abc --dtag=abc "
    f"--attr-post-ops=hardswish:{1 / 6}:0.5+tanh+linear:2+add:f32:4 2x3x5:1x5x4",
    # 3.x
    f"{V1}eltwise,jit:avx2,forward_training,data:f32::blocked:a::f0,,alg:eltwise_clip alpha:0 beta:inf,64": "eltwise "
    "--tag=a --alg=clip --beta=3.4028234663852886e38 64",
    f"{V1}matmul,ref:any,undef,src:f32::blocked:ab:80x1:f0 wei:u4:a:blocked:ba::f0 dst:f32:a:blocked:ab::f0,"
    "attr-fpmath:bf16:true attr-scales:wei:3:f16:32x1 attr-zero-points:wei:0:u8:host_scalar,,3x64:64x8": "matmul "
    "--dt=f32:u4:f32 --strides=80x1:: --attr-fpmath=bf16:true --attr-scales=wei:3:f16:32x1 "
    "--attr-zero-points=wei:host_scalar:1:u8 3x64:64x8",
    f"{V1}group_normalization,jit:uni,forward_inference,src:f32::blocked:acb::f0 dst:s8:a:blocked:acb::f0,,flags:C,"
    "g2mb2ic8iw5": "gnorm --dir=FWD_I --dt=f32:s8 --tag=acb --flags=C g2ic8iw5",
}


def batch_of(text):
    log = Log()
    log.read(io.BytesIO(text.encode()))
    return Batch(log)


def command_line(batch):
    return " ".join(line.partition("#")[0] for line in batch.lines())


@pytest.mark.parametrize(("line", "expected"), ERAS.items(), ids=[each[:40] for each in ERAS.values()])
@pytest.mark.parametrize("point", ".,")
def test_lines_of_every_era(line, expected, point):
    batch = batch_of(f"{line},0.25\n".replace(".", point))
    assert not batch.left_out
    (job,) = jobs(command_line(batch))
    assert [job.problem] == [each.problem for each in jobs(f"--{expected}")]
    assert job.settings.logged_ms == 0.25


def test_all_eras_run_as_one_batch():
    batch = batch_of("".join(f"{line},1\n" for line in ERAS if "u4" not in line and "group_norm" not in line))
    assert_passes(command_line(batch))


@pytest.mark.parametrize(
    "text",
    [
        f"onednn_verbose,{ELU},0.25",
        f"\ufeffdnnl_verbose,{ELU},0.25\r\n",
        f"dnnl_verbose,1607393146356.743896,{ELU},0.25\n",
        f"dnnl_verbose,1607393146356,743896,{ELU.replace('.', ',')},0,25\n",
        f"onednn_verbose,v1,1607393146356.743896,primitive,{ELU},2.5e-01\n",
        f"[rank 0] loss 0.3, 1,5 onednn_verbose,primitive,{ELU},0.25Epoch 2, step 3\n",
        f"onednn_verbose,{ELU},0.25,7 ms\n",
        f"onednn_verbose,{ELU.replace('exec', 'create:cache_miss')},9\nonednn_verbose,{ELU},0.25\x1b[0m\n",
    ],
)
def test_surroundings_make_no_difference(text):
    assert list(batch_of(text).lines()) == list(batch_of(f"onednn_verbose,{ELU},0.25\n").lines())


def test_equal_problems_merge_and_the_heaviest_comes_first():
    other_kernel, wider = ELU.replace("jit:avx2", "ref:any"), ELU.replace("2x8", "2x9")
    calls = [(wider, 5), (ELU, 1), (ELU, 2), (other_kernel, 6)]
    replayed = jobs(command_line(batch_of("".join(f"onednn_verbose,{line},{ms}\n" for line, ms in calls))))
    assert [(job.problem.name, job.settings.logged_calls, job.settings.logged_ms) for job in replayed] == [
        ("logged:jit:avx2/ref:any", 3, 3),
        ("logged:jit:avx2", 1, 5),
    ]


def test_what_cannot_be_replayed_is_counted_and_explained(tmp_path):
    (tmp_path / "log").write_text(
        f"onednn_verbose,{ELU},1\n"
        + f"onednn_verbose,{ELU.replace('cpu', 'gpu:0')},2\n" * 2
        + f"{MKLDNN}concat,simple:any,undef,in:f32_nc out:f32_nc,num:2,2x16,3\n"
        + f"{ONEDNN}reorder,jit:uni,undef,src_{ABC} dst_s8::blocked:cba:f1:s8m1,,,2x3x4,2\n"
        + "onednn_verbose,v1,graph,exec,cpu,100002,matmul_post_ops,a,b,c,fpm:strict,k,dnnl_backend,1\n"
        + f"onednn_verbose,{ELU[:40]}"
    )
    done = cli("import-log log", tmp_path)
    assert done.returncode == 0
    for message in (
        "1 of 5 calls, and 10.0% of the logged time",
        "2 calls (40.0% of the time): eltwise: it ran on a GPU",
        "1 call (30.0% of the time): concat: the log gives neither its axis",
        "1 call (20.0% of the time): reorder: it packs weights with compensation",
        "1 line cut short",
        "1 call of the graph",
    ):
        assert message in done.stderr


def test_attributes_that_overflowed_are_not_dropped_silently():
    assert "too long" in "".join(batch_of(f"dnnl_verbose,{ELU.replace(',,', ',#,')},1\n").left_out)


def test_guesses_are_reported():
    assert "types follow the kernel's name" in "".join(batch_of(f"{next(iter(ERAS))},1\n").approximated)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot read the log: No such file"),
        (b"", "ONEDNN_VERBOSE=1"),
        (f"onednn_verbose,{ELU},1\n".encode("utf-16"), "not UTF-16"),
        (f"onednn_verbose,{ELU.replace('2x8', '--lib=x')},1\n".encode(), "none of its calls"),
    ],
)
def test_a_useless_log_is_a_usage_error(tmp_path, content, message):
    if content is not None:
        (tmp_path / "log").write_bytes(content)
    done = cli("import-log log", tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


@given(st.sampled_from(list(ERAS)), st.integers(0, 300), st.integers(0, 12), st.text(" ,:x0*_-=#'\n;+e", max_size=3))
def test_a_damaged_line_is_left_out_or_gives_a_batch_that_reads(line, start, length, junk):
    start %= len(line)
    batch = batch_of(f"{line[:start]}{junk}{line[start + length :]},1.5\n")
    assert batch.logged.calls == batch.replayed.calls + sum(usage.calls for usage in batch.left_out.values())
    if batch.entries:
        assert [job.problem for job in jobs(command_line(batch))] == list(batch.entries)


def test_a_long_log_is_not_held_in_memory(monkeypatch):
    monkeypatch.setattr("benchdnn_py.replay.log._CHUNK", 10_000)
    file, log = io.BytesIO(f"onednn_verbose,{ELU},0.5\n".encode() * 20_000), Log()
    tracemalloc.start()
    log.read(file)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [(usage.calls, usage.total_ms) for _, usage in log.lines()] == [(20_000, 10_000)]
    assert peak < file.tell() / 10
