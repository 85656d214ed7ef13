/* Attribute functions added after 3.0. dnnl/features.py says which release brought each. */

int dnnl_primitive_attr_set_scales(attr, int, int, int, dims, int);
int dnnl_primitive_attr_set_scales_v2(attr, int, int, int, dims, int, int);
int dnnl_primitive_attr_set_scales_v3(attr, int, int, int, dims, int, int, int);
int dnnl_primitive_attr_set_zero_points(attr, int, int, int, dims, int);
int dnnl_primitive_attr_set_zero_points_v2(attr, int, int, int, dims, int, int);
int dnnl_primitive_attr_set_precomputed_reductions(attr, int, int, int, dims, int);
int dnnl_primitive_attr_set_fpmath_mode_v2(attr, int, int);
int dnnl_primitive_attr_set_accumulation_mode(attr, int);
int dnnl_primitive_attr_set_deterministic(attr, int);
int dnnl_primitive_attr_set_rounding(attr, int, int);
int dnnl_primitive_attr_set_dropout(attr, md);
int dnnl_primitive_attr_set_dropout_v2(attr, md, int, int, int);
int dnnl_post_ops_append_binary_v2(post_ops, int, md, md);

int dnnl_memory_desc_create_host_scalar(md *, int);
int dnnl_memory_create_host_scalar(memory *, md, void *);
int dnnl_memory_set_host_scalar_value(memory, const void *);
