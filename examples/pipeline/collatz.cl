// Replaces each number with the steps that its Collatz sequence takes to reach 1.
kernel void collatz(global ulong *numbers) {
    size_t i = get_global_id(0);
    ulong steps = 0;
    for (ulong n = numbers[i]; n > 1; steps++)
        n = n % 2 ? 3 * n + 1 : n / 2;
    numbers[i] = steps;
}
