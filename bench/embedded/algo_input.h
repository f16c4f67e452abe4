// The input of the algo rows, which each contender makes on its device. This is
// both OpenCL C and CUDA. The kinds are in the order of inputs in algo.go.
#ifdef __CUDACC__
__device__
#endif
unsigned input_word(unsigned i, unsigned kind) {
    unsigned x = (i + 1) * 0x9E3779B9u;
    x = (x ^ x >> 16) * 0x85EBCA6Bu;
    x = (x ^ x >> 13) * 0xC2B2AE35u;
    x ^= x >> 16;
    return kind == 0 ? x : kind == 1 ? x >> (x & 31) : kind == 2 ? i * 13 : 7;
}

#ifdef __CUDACC__
__global__ void make_input(unsigned *words, unsigned n, unsigned kind) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
#else
kernel void make_input(global unsigned *words, unsigned n, unsigned kind) {
    const unsigned i = get_global_id(0);
#endif
    if (i < n) words[i] = input_word(i, kind);
}
