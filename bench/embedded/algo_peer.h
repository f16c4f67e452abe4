// The main loop of a peer in C++. algo_peers.go describes what is asked and answered.
#include <chrono>
#include <iostream>
#include <string>

template <class Peer> void serve(Peer &peer) {
    std::string work;
    size_t n, loaded_n = 0;
    unsigned kind, loaded_kind = 0;
    std::cout << "0 0" << std::endl;
    for (int times; std::cin >> work >> n >> kind >> times;) {
        if (n != loaded_n || kind != loaded_kind) peer.load(loaded_n = n, loaded_kind = kind);
        std::chrono::nanoseconds took{};
        while (times--) {
            peer.prepare(work);
            const auto start = std::chrono::steady_clock::now();
            peer.run(work);
            took += std::chrono::steady_clock::now() - start;
        }
        std::cout << took.count() << ' ' << peer.witness(work) << std::endl;
    }
}
