/* Enumerations of the oneDNN 3.x C ABI. Later releases only add values, so one list serves them all. */

typedef enum {
    dnnl_success=0, dnnl_out_of_memory=1, dnnl_invalid_arguments=2, dnnl_unimplemented=3, dnnl_last_impl_reached=4,
    dnnl_runtime_error=5, dnnl_not_required=6, dnnl_invalid_graph=7, dnnl_invalid_graph_op=8, dnnl_invalid_shape=9,
    dnnl_invalid_data_type=10
} dnnl_status_t;
typedef enum {
    dnnl_data_type_undef=0, dnnl_f16=1, dnnl_bf16=2, dnnl_f32=3, dnnl_s32=4, dnnl_s8=5, dnnl_u8=6, dnnl_f64=7,
    dnnl_boolean=8, dnnl_f8_e5m2=9, dnnl_f8_e4m3=10, dnnl_s4=11, dnnl_u4=12, dnnl_e8m0=13, dnnl_f4_e2m1=14,
    dnnl_f4_e3m0=15, dnnl_s64=16
} dnnl_data_type_t;
typedef enum {
    dnnl_fpmath_mode_strict=0, dnnl_fpmath_mode_bf16=1, dnnl_fpmath_mode_f16=2, dnnl_fpmath_mode_any=3,
    dnnl_fpmath_mode_tf32=4
} dnnl_fpmath_mode_t;
typedef enum {
    dnnl_accumulation_mode_strict=0, dnnl_accumulation_mode_relaxed=1, dnnl_accumulation_mode_any=2,
    dnnl_accumulation_mode_s32=3, dnnl_accumulation_mode_f32=4, dnnl_accumulation_mode_f16=5
} dnnl_accumulation_mode_t;
typedef enum {
    dnnl_cpu=1
} dnnl_engine_kind_t;
typedef enum {
    dnnl_stream_in_order=1
} dnnl_stream_flags_t;
typedef enum {
    dnnl_format_kind_undef=0, dnnl_format_kind_any=1, dnnl_blocked=2, dnnl_format_kind_opaque=3,
    dnnl_format_kind_sparse=4, dnnl_format_kind_host_scalar=5
} dnnl_format_kind_t;
typedef enum {
    dnnl_sparse_encoding_undef=0, dnnl_csr=1, dnnl_packed=2, dnnl_coo=3
} dnnl_sparse_encoding_t;
typedef enum {
    dnnl_format_tag_any=1
} dnnl_format_tag_t;
typedef enum {
    dnnl_prop_kind_undef=0, dnnl_forward_training=64, dnnl_forward_inference=96, dnnl_forward=64, dnnl_backward=128,
    dnnl_backward_data=160, dnnl_backward_weights=192, dnnl_backward_bias=193
} dnnl_prop_kind_t;
typedef enum {
    dnnl_alg_kind_undef=0, dnnl_convolution_direct=1, dnnl_convolution_winograd=2, dnnl_convolution_auto=3,
    dnnl_deconvolution_direct=10, dnnl_deconvolution_winograd=11, dnnl_eltwise_relu=32, dnnl_eltwise_tanh=33,
    dnnl_eltwise_elu=34, dnnl_eltwise_square=35, dnnl_eltwise_abs=36, dnnl_eltwise_sqrt=37, dnnl_eltwise_linear=38,
    dnnl_eltwise_soft_relu=39, dnnl_eltwise_hardsigmoid=40, dnnl_eltwise_logistic=41, dnnl_eltwise_exp=42,
    dnnl_eltwise_gelu_tanh=43, dnnl_eltwise_swish=44, dnnl_eltwise_log=45, dnnl_eltwise_clip=46,
    dnnl_eltwise_clip_v2=47, dnnl_eltwise_pow=48, dnnl_eltwise_gelu_erf=49, dnnl_eltwise_round=50,
    dnnl_eltwise_mish=51, dnnl_eltwise_hardswish=52, dnnl_eltwise_relu_use_dst_for_bwd=256,
    dnnl_eltwise_tanh_use_dst_for_bwd=257, dnnl_eltwise_elu_use_dst_for_bwd=258,
    dnnl_eltwise_sqrt_use_dst_for_bwd=259, dnnl_eltwise_logistic_use_dst_for_bwd=260,
    dnnl_eltwise_exp_use_dst_for_bwd=261, dnnl_eltwise_clip_v2_use_dst_for_bwd=262, dnnl_pooling_max=0x1ff,
    dnnl_pooling_avg_include_padding=0x2ff, dnnl_pooling_avg_exclude_padding=0x3ff, dnnl_lrn_across_channels=0xaff,
    dnnl_lrn_within_channel=0xbff, dnnl_vanilla_rnn=0x1fff, dnnl_vanilla_lstm=0x2fff, dnnl_vanilla_gru=0x3fff,
    dnnl_lbr_gru=0x4fff, dnnl_vanilla_augru=0x5fff, dnnl_lbr_augru=0x6fff, dnnl_binary_add=0x1fff0,
    dnnl_binary_mul=0x1fff1, dnnl_binary_max=0x1fff2, dnnl_binary_min=0x1fff3, dnnl_binary_div=0x1fff4,
    dnnl_binary_sub=0x1fff5, dnnl_binary_ge=0x1fff6, dnnl_binary_gt=0x1fff7, dnnl_binary_le=0x1fff8,
    dnnl_binary_lt=0x1fff9, dnnl_binary_eq=0x1fffa, dnnl_binary_ne=0x1fffb, dnnl_binary_select=0x1fffc,
    dnnl_resampling_nearest=0x2fff0, dnnl_resampling_linear=0x2fff1, dnnl_reduction_max=0x2fff2,
    dnnl_reduction_min=0x2fff3, dnnl_reduction_sum=0x2fff4, dnnl_reduction_mul=0x2fff5, dnnl_reduction_mean=0x2fff6,
    dnnl_reduction_norm_lp_max=0x2fff7, dnnl_reduction_norm_lp_sum=0x2fff8,
    dnnl_reduction_norm_lp_power_p_max=0x2fff9, dnnl_reduction_norm_lp_power_p_sum=0x2fffa,
    dnnl_softmax_accurate=0x30000, dnnl_softmax_log=0x30001
} dnnl_alg_kind_t;
typedef enum {
    dnnl_normalization_flags_none=0, dnnl_use_global_stats=1, dnnl_use_scale=2, dnnl_use_shift=4,
    dnnl_fuse_norm_relu=8, dnnl_fuse_norm_add_relu=16, dnnl_rms_norm=32
} dnnl_normalization_flags_t;
typedef enum {
    dnnl_rnn_flags_undef=0, dnnl_rnn_flags_diff_weights_overwrite=1
} dnnl_rnn_flags_t;
typedef enum {
    dnnl_rnn_direction_undef=0, dnnl_unidirectional_left2right=1, dnnl_unidirectional_right2left=2,
    dnnl_bidirectional_concat=3, dnnl_bidirectional_sum=4
} dnnl_rnn_direction_t;
typedef enum {
    dnnl_scratchpad_mode_library=0, dnnl_scratchpad_mode_user=1
} dnnl_scratchpad_mode_t;
typedef enum {
    dnnl_rounding_mode_environment=0, dnnl_rounding_mode_stochastic=1
} dnnl_rounding_mode_t;
typedef enum {
    dnnl_quantization_mode_undef=0, dnnl_quantization_mode_static_sazp=1, dnnl_quantization_mode_dynamic_mx=2,
    dnnl_quantization_mode_dynamic_fp=3
} dnnl_quantization_mode_t;
typedef enum {
    dnnl_query_memory_consumption_s64=6, dnnl_query_impl_info_str=8, dnnl_query_strides=14, dnnl_query_alg_kind=20,
    dnnl_query_exec_arg_md=255, dnnl_query_ndims_s32=256, dnnl_query_dims=257, dnnl_query_data_type=258,
    dnnl_query_submemory_offset_s64=259, dnnl_query_padded_dims=260, dnnl_query_format_kind=262,
    dnnl_query_inner_nblks_s32=263, dnnl_query_inner_blks=264, dnnl_query_inner_idxs=265,
    dnnl_query_sparse_encoding=266, dnnl_query_num_handles_s32=268
} dnnl_query_t;
typedef enum {
    dnnl_cpu_isa_default=0, dnnl_cpu_isa_sse41=1, dnnl_cpu_isa_avx=3, dnnl_cpu_isa_avx2=7,
    dnnl_cpu_isa_avx2_vnni=15, dnnl_cpu_isa_avx2_vnni_2=31, dnnl_cpu_isa_avx512_core=39,
    dnnl_cpu_isa_avx512_core_vnni=103, dnnl_cpu_isa_avx512_core_bf16=231, dnnl_cpu_isa_avx10_1_512=0x1ef,
    dnnl_cpu_isa_avx512_core_fp16=0x1ef, dnnl_cpu_isa_avx10_1_512_amx=0xfef, dnnl_cpu_isa_avx512_core_amx=0xfef,
    dnnl_cpu_isa_avx10_1_512_amx_fp16=0x1fef, dnnl_cpu_isa_avx512_core_amx_fp16=0x1fef,
    dnnl_cpu_isa_avx10_2=0x201ff, dnnl_cpu_isa_avx10_2_512=0x201ff, dnnl_cpu_isa_avx10_2_amx_2=0x22fff,
    dnnl_cpu_isa_avx10_2_512_amx_2=0x22fff
} dnnl_cpu_isa_t;
typedef enum {
    dnnl_cpu_isa_no_hints=0, dnnl_cpu_isa_prefer_ymm=1
} dnnl_cpu_isa_hints_t;
