/* Objects of the oneDNN 3.x C ABI. Enumerations and statuses travel as int.
   cffi looks a symbol up on first use, so functions that an older library lacks may be declared. */

typedef struct dnnl_engine *engine;
typedef struct dnnl_stream *stream;
typedef struct dnnl_memory_desc *md;
typedef struct dnnl_memory *memory;
typedef struct dnnl_primitive_attr *attr;
typedef struct dnnl_post_ops *post_ops;
typedef struct dnnl_primitive_desc *pd;
typedef struct dnnl_primitive *primitive;
typedef const int64_t *dims;
typedef struct { int arg; memory memory; } dnnl_exec_arg_t;
typedef struct { int major, minor, patch; const char *hash; unsigned cpu_runtime, gpu_runtime; } dnnl_version_t;

const dnnl_version_t *dnnl_version(void);
int dnnl_get_effective_cpu_isa(void);
int dnnl_set_max_cpu_isa(int);
int dnnl_set_cpu_isa_hints(int);
int dnnl_set_primitive_cache_capacity(int);
int dnnl_engine_create(engine *, int, size_t);
int dnnl_stream_create(stream *, engine, unsigned);
int dnnl_stream_wait(stream);

int dnnl_memory_desc_create_with_tag(md *, int, dims, int, int);
int dnnl_memory_desc_create_with_strides(md *, int, dims, int, dims);
int dnnl_memory_desc_reshape(md *, md, int, dims);
int dnnl_memory_desc_permute_axes(md *, md, const int *);
int dnnl_memory_desc_query(md, int, void *);
size_t dnnl_memory_desc_get_size(md);
int dnnl_memory_desc_equal(md, md);
int dnnl_memory_desc_destroy(md);
int dnnl_memory_create(memory *, md, engine, void *);
int dnnl_memory_set_data_handle(memory, void *);
int dnnl_memory_destroy(memory);

int dnnl_primitive_attr_create(attr *);
int dnnl_primitive_attr_set_fpmath_mode(attr, int);
int dnnl_primitive_attr_set_scratchpad_mode(attr, int);
int dnnl_primitive_attr_set_scales_mask(attr, int, int);
int dnnl_primitive_attr_set_zero_points_mask(attr, int, int);
int dnnl_primitive_attr_set_post_ops(attr, post_ops);
int dnnl_primitive_attr_destroy(attr);

int dnnl_post_ops_create(post_ops *);
int dnnl_post_ops_append_sum(post_ops, float, int32_t, int);
int dnnl_post_ops_append_eltwise(post_ops, int, float, float);
int dnnl_post_ops_append_binary(post_ops, int, md);
int dnnl_post_ops_append_prelu(post_ops, int);
int dnnl_post_ops_append_dw(post_ops, int, int, int, int64_t, int64_t, int64_t);
int dnnl_post_ops_destroy(post_ops);

int dnnl_primitive_desc_next_impl(pd);
int dnnl_primitive_desc_query(pd, int, int, void *);
md dnnl_primitive_desc_query_md(pd, int, int);
int dnnl_primitive_desc_destroy(pd);
int dnnl_primitive_create(primitive *, pd);
int dnnl_primitive_execute(primitive, stream, int, dnnl_exec_arg_t *);
int dnnl_primitive_destroy(primitive);
