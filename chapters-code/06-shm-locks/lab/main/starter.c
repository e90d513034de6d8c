#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

// Reading or assigning an _Atomic variable is a sequentially consistent load or store.
// A process can die between any two, so their order matters even under the lock.
struct bank {
    _Atomic uint32_t lock, noted;
    _Atomic uint32_t source, source_had, target, target_had; // the note
    _Alignas(65536) _Atomic uint32_t balances[16];
};

// You will want atomic_compare_exchange_strong(&word, &old, new).
static void transfer(struct bank *bank, uint32_t me, int payer, int payee, uint32_t amount) {
    bank->balances[payer] = bank->balances[payer] - amount;
    bank->balances[payee] = bank->balances[payee] + amount;
}

int main(int argc, char **argv) {
    if (argc < 2) return 1;
    struct bank *bank =
        mmap(NULL, sizeof *bank, PROT_READ | PROT_WRITE, MAP_SHARED, atoi(argv[1]), 0);
    if (bank == MAP_FAILED) return 1;
    puts("ready");
    fflush(stdout);
    uint32_t me = getpid(), payer, payee, amount, times;
    while (scanf("%u %u %u %u", &payer, &payee, &amount, &times) == 4)
        while (times-- > 0) transfer(bank, me, payer, payee, amount);
}
