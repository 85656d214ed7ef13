/* Primitive descriptor constructors. Drivers list their arguments in this order. */

int dnnl_reorder_primitive_desc_create(pd *, md, engine, md, engine, attr);
int dnnl_concat_primitive_desc_create(pd *, engine, md, int, int, md *, attr);
int dnnl_sum_primitive_desc_create(pd *, engine, md, int, float *, md *, attr);
int dnnl_binary_primitive_desc_create(pd *, engine, int, md, md, md, attr);
int dnnl_binary_primitive_desc_create_v2(pd *, engine, int, md, md, md, md, attr);
int dnnl_convolution_forward_primitive_desc_create(pd *, engine, int, int, md, md, md, md, dims, dims, dims, dims,
    attr);
int dnnl_convolution_backward_data_primitive_desc_create(pd *, engine, int, md, md, md, dims, dims, dims, dims, pd,
    attr);
int dnnl_convolution_backward_weights_primitive_desc_create(pd *, engine, int, md, md, md, md, dims, dims, dims, dims,
    pd, attr);
int dnnl_deconvolution_forward_primitive_desc_create(pd *, engine, int, int, md, md, md, md, dims, dims, dims, dims,
    attr);
int dnnl_deconvolution_backward_data_primitive_desc_create(pd *, engine, int, md, md, md, dims, dims, dims, dims, pd,
    attr);
int dnnl_deconvolution_backward_weights_primitive_desc_create(pd *, engine, int, md, md, md, md, dims, dims, dims, dims,
    pd, attr);
int dnnl_shuffle_forward_primitive_desc_create(pd *, engine, int, md, md, int, int64_t, attr);
int dnnl_shuffle_backward_primitive_desc_create(pd *, engine, md, md, int, int64_t, pd, attr);
int dnnl_eltwise_forward_primitive_desc_create(pd *, engine, int, int, md, md, float, float, attr);
int dnnl_eltwise_backward_primitive_desc_create(pd *, engine, int, md, md, md, float, float, pd, attr);
int dnnl_softmax_forward_primitive_desc_create(pd *, engine, int, int, md, md, int, attr);
int dnnl_softmax_backward_primitive_desc_create(pd *, engine, int, md, md, md, int, pd, attr);
int dnnl_pooling_forward_primitive_desc_create(pd *, engine, int, int, md, md, dims, dims, dims, dims, dims, attr);
int dnnl_pooling_backward_primitive_desc_create(pd *, engine, int, md, md, dims, dims, dims, dims, dims, pd, attr);
int dnnl_prelu_forward_primitive_desc_create(pd *, engine, int, md, md, md, attr);
int dnnl_prelu_backward_primitive_desc_create(pd *, engine, md, md, md, md, md, pd, attr);
int dnnl_lrn_forward_primitive_desc_create(pd *, engine, int, int, md, md, int64_t, float, float, float, attr);
int dnnl_lrn_backward_primitive_desc_create(pd *, engine, int, md, md, md, int64_t, float, float, float, pd, attr);
int dnnl_batch_normalization_forward_primitive_desc_create(pd *, engine, int, md, md, float, unsigned, attr);
int dnnl_batch_normalization_backward_primitive_desc_create(pd *, engine, int, md, md, md, float, unsigned, pd, attr);
int dnnl_group_normalization_forward_primitive_desc_create(pd *, engine, int, md, md, int64_t, float, unsigned, attr);
int dnnl_group_normalization_backward_primitive_desc_create(pd *, engine, int, md, md, md, int64_t, float, unsigned, pd,
    attr);
int dnnl_layer_normalization_forward_primitive_desc_create(pd *, engine, int, md, md, md, float, unsigned, attr);
int dnnl_layer_normalization_backward_primitive_desc_create(pd *, engine, int, md, md, md, md, float, unsigned, pd,
    attr);
int dnnl_layer_normalization_forward_primitive_desc_create_v2(pd *, engine, int, md, md, md, int, float, unsigned,
    attr);
int dnnl_layer_normalization_backward_primitive_desc_create_v2(pd *, engine, int, md, md, md, md, int, int, float,
    unsigned, pd, attr);
int dnnl_inner_product_forward_primitive_desc_create(pd *, engine, int, md, md, md, md, attr);
int dnnl_inner_product_backward_data_primitive_desc_create(pd *, engine, md, md, md, pd, attr);
int dnnl_inner_product_backward_weights_primitive_desc_create(pd *, engine, md, md, md, md, pd, attr);
int dnnl_vanilla_rnn_forward_primitive_desc_create(pd *, engine, int, int, int, md, md, md, md, md, md, md, unsigned,
    float, float, attr);
int dnnl_vanilla_rnn_backward_primitive_desc_create(pd *, engine, int, int, int, md, md, md, md, md, md, md, md, md, md,
    md, md, md, md, unsigned, float, float, pd, attr);
int dnnl_lstm_forward_primitive_desc_create(pd *, engine, int, int, md, md, md, md, md, md, md, md, md, md, md,
    unsigned, attr);
int dnnl_lstm_backward_primitive_desc_create(pd *, engine, int, int, md, md, md, md, md, md, md, md, md, md, md, md, md,
    md, md, md, md, md, md, md, md, md, unsigned, pd, attr);
int dnnl_gru_forward_primitive_desc_create(pd *, engine, int, int, md, md, md, md, md, md, md, unsigned, attr);
int dnnl_gru_backward_primitive_desc_create(pd *, engine, int, int, md, md, md, md, md, md, md, md, md, md, md, md, md,
    md, unsigned, pd, attr);
int dnnl_lbr_gru_forward_primitive_desc_create(pd *, engine, int, int, md, md, md, md, md, md, md, unsigned, attr);
int dnnl_lbr_gru_backward_primitive_desc_create(pd *, engine, int, int, md, md, md, md, md, md, md, md, md, md, md, md,
    md, md, unsigned, pd, attr);
int dnnl_augru_forward_primitive_desc_create(pd *, engine, int, int, md, md, md, md, md, md, md, md, unsigned, attr);
int dnnl_augru_backward_primitive_desc_create(pd *, engine, int, int, md, md, md, md, md, md, md, md, md, md, md, md,
    md, md, md, md, unsigned, pd, attr);
int dnnl_lbr_augru_forward_primitive_desc_create(pd *, engine, int, int, md, md, md, md, md, md, md, md, unsigned,
    attr);
int dnnl_lbr_augru_backward_primitive_desc_create(pd *, engine, int, int, md, md, md, md, md, md, md, md, md, md, md,
    md, md, md, md, md, unsigned, pd, attr);
int dnnl_matmul_primitive_desc_create(pd *, engine, md, md, md, md, attr);
int dnnl_resampling_forward_primitive_desc_create(pd *, engine, int, int, float *, md, md, attr);
int dnnl_resampling_backward_primitive_desc_create(pd *, engine, int, float *, md, md, pd, attr);
int dnnl_reduction_primitive_desc_create(pd *, engine, int, md, md, float, float, attr);
