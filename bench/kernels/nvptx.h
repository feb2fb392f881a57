/* The builtins that the sample kernels use, for clang's own PTX back end. */
#define get_local_id(dimension) ((size_t)__nvvm_read_ptx_sreg_tid_x())
#define get_group_id(dimension) ((size_t)__nvvm_read_ptx_sreg_ctaid_x())
#define get_global_id(dimension) (get_group_id(0) * __nvvm_read_ptx_sreg_ntid_x() + get_local_id(0))
#define barrier(flags) __syncthreads()
#define sqrt __builtin_sqrtf
