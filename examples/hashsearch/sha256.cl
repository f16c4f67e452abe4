// SHA-256's constants, as FIPS 180-4 defines them.
constant uint initial[8] = {
    0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
};
constant uint rounds[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

uint ror(uint x, uint n) { return rotate(x, 32 - n); }

// Returns the first 32 bits of the SHA-256 of the seed's 32 bytes and the nonce's 8.
uint hash(uint8 seed, ulong nonce) {
    uint w[64] = {0}, s[8];
    vstore8(seed, 0, w);
    w[8] = nonce >> 32;
    w[9] = nonce;
    w[10] = 0x80000000; // padding, then the length in bits
    w[15] = 40 * 8;
    for (int i = 16; i < 64; i++) {
        uint x = w[i - 15], y = w[i - 2];
        w[i] = w[i - 16] + (ror(x, 7) ^ ror(x, 18) ^ x >> 3) + w[i - 7] + (ror(y, 17) ^ ror(y, 19) ^ y >> 10);
    }
    for (int i = 0; i < 8; i++)
        s[i] = initial[i];
    for (int i = 0; i < 64; i++) {
        uint a = s[0], e = s[4];
        uint t = s[7] + (ror(e, 6) ^ ror(e, 11) ^ ror(e, 25)) + bitselect(s[6], s[5], e) + rounds[i] + w[i];
        uint u = (ror(a, 2) ^ ror(a, 13) ^ ror(a, 22)) + bitselect(a, s[1], a ^ s[2]);
        for (int j = 7; j > 0; j--)
            s[j] = s[j - 1];
        s[4] += t;
        s[0] = t + u;
    }
    return s[0] + initial[0];
}

// Lowers *hit to the first work-item whose nonce gives enough leading zeros.
kernel void search(global uint *hit, uint8 seed, ulong first, uint zeros) {
    uint i = get_global_id(0);
    if (clz(hash(seed, first + i)) >= zeros)
        atomic_min(hit, i);
}
