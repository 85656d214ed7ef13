/* Sparse memory. Up to 3.8 only builds that enable it export these. */

int dnnl_memory_desc_create_with_csr_encoding(md *, int, dims, int, int64_t, int, int);
int dnnl_memory_desc_create_with_coo_encoding(md *, int, dims, int, int64_t, int);
int dnnl_memory_desc_create_with_packed_encoding(md *, int, dims, int, int64_t);
int dnnl_memory_desc_query_v2(md, int, int, void *);
size_t dnnl_memory_desc_get_size_v2(md, int);
int dnnl_memory_create_v2(memory *, md, engine, int, void **);
