/* Symbols that resolve through libdnnl but stand in none of its headers. */

/* Exported with C linkage from 3.0 to 3.13. It takes letter tags with any block size. */
int dnnl_memory_desc_create_with_string_tag(md *, int, dims, int, const char *);

/* Likewise. It clears the padding of a blocked tensor. */
int dnnl_impl_zero_pad(memory, stream);

/* From the OpenMP runtime that the library really uses. */
int omp_get_max_threads(void);
void omp_set_num_threads(int);
int omp_pause_resource_all(int);

/* From glibc. */
int mallopt(int, int);
