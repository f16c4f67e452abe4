// Boost.Compute as a peer of package algo. Its arguments are a device's name and algo_input.h.
#define CL_TARGET_OPENCL_VERSION 120
#include <boost/compute/algorithm.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/lambda.hpp>
#include <boost/compute/system.hpp>

#include "algo_peer.h"

namespace compute = boost::compute;
using compute::uint_;

struct Boost {
    compute::context context;
    compute::command_queue queue;
    compute::kernel make_input;
    compute::buffer input, keys, values;
    size_t n = 0;
    uint_ result = 0;

    Boost(const compute::device &device, const char *source)
        : context(device), queue(context, device),
          make_input(compute::program::build_with_source(source, context), "make_input") {}

    template <class T = uint_> static auto at(const compute::buffer &b, size_t i) { return compute::make_buffer_iterator<T>(b, i); }

    void load(size_t length, unsigned kind) {
        n = length;
        for (auto b : {&input, &keys, &values}) *b = compute::buffer(context, 4 * n);
        make_input.set_args(input, uint_(n), kind);
        queue.enqueue_1d_range_kernel(make_input, 0, (n + 255) / 256 * 256, 0);
    }

    void prepare(const std::string &work) {
        if (work == "axpy" || work.rfind("sort", 0) == 0) queue.enqueue_copy_buffer(input, keys, 0, 0, 4 * n);
        if (work == "sort_pairs") queue.enqueue_copy_buffer(input, values, 0, 0, 4 * n);
        queue.finish();
    }

    void run(const std::string &work) {
        using compute::_1, compute::_2;
        const auto first = at(input, 0), last = at(input, n), out = at(keys, 0);
        if (work == "sum") compute::reduce(first, last, &result, queue);
        if (work == "scan") compute::inclusive_scan(first, last, out, queue);
        if (work == "filter") result = compute::copy_if(first, last, out, _1 < 0x80000000u, queue) - out;
        if (work == "axpy") compute::transform(first, last, out, out, _2 + 3u * _1, queue);
        if (work == "sort") compute::sort(out, out + n, queue);
        if (work == "sort_64") compute::sort(at<compute::ulong_>(keys, 0), at<compute::ulong_>(keys, n / 2), queue);
        if (work == "sort_pairs") compute::sort_by_key(out, out + n, at(values, 0), queue);
        queue.finish();
    }

    uint_ witness(const std::string &work) {
        if (work != "sum" && work != "filter") queue.enqueue_read_buffer(work == "sort_pairs" ? values : keys, n / 3 * 4, 4, &result);
        return result;
    }
};

int main(int, char **argv) {
    Boost peer(compute::system::find_device(argv[1]), argv[2]);
    serve(peer);
}
