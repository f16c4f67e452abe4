// CUB, the limit for package algo on an NVIDIA GPU. It runs on CUDA's first device.
#include <cub/cub.cuh>

#include "algo_input.h"
#include "algo_peer.h"

static void check(cudaError_t status) {
    if (status == cudaSuccess) return;
    std::cerr << cudaGetErrorString(status) << std::endl;
    exit(1);
}

struct LowerHalf {
    __device__ bool operator()(unsigned x) const { return x < 0x80000000u; }
};

struct Cub {
    unsigned *input = nullptr, *keys = nullptr, *values = nullptr, *found = nullptr, *scratch = nullptr, result = 0;
    size_t scratch_size = 0;
    int n = 0;

    static void allocate(unsigned **memory, size_t size) {
        check(cudaFree(*memory));
        check(cudaMalloc(memory, size));
    }

    void load(size_t length, unsigned kind) {
        n = length;
        for (auto memory : {&input, &keys, &values}) allocate(memory, 4 * length);
        allocate(&found, 4);
        allocate(&scratch, scratch_size = 10 * length + (16 << 20));
        make_input<<<(n + 255) / 256, 256>>>(input, n, kind);
    }

    void prepare(const std::string &) { check(cudaDeviceSynchronize()); }

    void fetch(const unsigned *word) { check(cudaMemcpy(&result, word, 4, cudaMemcpyDeviceToHost)); }

    void run(const std::string &work) {
        size_t size = scratch_size;
        if (work == "sum") check(cub::DeviceReduce::Sum(scratch, size, input, found, n));
        if (work == "scan") check(cub::DeviceScan::InclusiveSum(scratch, size, input, keys, n));
        if (work == "filter") check(cub::DeviceSelect::If(scratch, size, input, keys, found, n, LowerHalf()));
        if (work == "sort") check(cub::DeviceRadixSort::SortKeys(scratch, size, input, keys, n));
        if (work == "sort_64") check(cub::DeviceRadixSort::SortKeys(scratch, size, (uint64_t *)input, (uint64_t *)keys, n / 2));
        if (work == "sort_pairs") check(cub::DeviceRadixSort::SortPairs(scratch, size, input, keys, input, values, n));
        if (work == "sum" || work == "filter") fetch(found);
        else check(cudaDeviceSynchronize());
    }

    unsigned witness(const std::string &work) {
        if (work != "sum" && work != "filter") fetch((work == "sort_pairs" ? values : keys) + n / 3);
        return result;
    }
};

int main() {
    Cub peer;
    check(cudaFree(nullptr));
    serve(peer);
}
