/* Attributes of recurrent networks. */

int dnnl_primitive_attr_set_rnn_data_qparams(attr, float, float);
int dnnl_primitive_attr_set_rnn_weights_qparams(attr, int64_t, int, const float *);
int dnnl_primitive_attr_set_rnn_weights_projection_qparams(attr, int64_t, int, const float *);

/* dnnl_primitive_attr_set_rnn_tparams, a test hook in no header. It is exported under its C++ name only. */
int _Z35dnnl_primitive_attr_set_rnn_tparamsP19dnnl_primitive_attrblPKff(attr, bool, int64_t, const float *, float);
