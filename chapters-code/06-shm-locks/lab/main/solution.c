// The model solution to chapter 6's main lab.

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

static int is_dead(pid_t process) { return kill(process, 0) < 0 && errno == ESRCH; }

static void take_lock(struct bank *bank, uint32_t me) {
    for (;;) {
        uint32_t holder = bank->lock;
        if ((holder == 0 || is_dead(holder)) &&
            atomic_compare_exchange_strong(&bank->lock, &holder, me))
            return;
        sched_yield(); // the holder may be waiting for this very CPU
    }
}

static void transfer(struct bank *bank, uint32_t me, int payer, int payee, uint32_t amount) {
    take_lock(bank, me);
    if (bank->noted) {
        bank->balances[bank->source] = bank->source_had;
        bank->balances[bank->target] = bank->target_had;
        bank->noted = 0;
    }
    bank->source = payer;
    bank->source_had = bank->balances[payer];
    bank->target = payee;
    bank->target_had = bank->balances[payee];
    bank->noted = 1;
    bank->balances[payer] = bank->source_had - amount;
    bank->balances[payee] = bank->target_had + amount;
    bank->noted = 0;
    bank->lock = 0;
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
