#include "device/stop.h"

#include "device/device.h"

// A word is reused only after so many more launches, by when its kernel has seen it.
enum { WORDS = 512 };

bool stop_prepare(Stop *stop) {
    static u64 *words, tickets;
    if (!words) {
        void *memory = NULL;
        if (!device.backend->map_host(WORDS * sizeof *words, &memory)) return false;
        words = memset(memory, 0, WORDS * sizeof *words);
    }
    tickets++;
    *stop = (Stop){words + tickets % WORDS, tickets};
    return true;
}

void stop_request(const Stop *stop) {
    if (stop->word) __atomic_store_n(stop->word, stop->ticket, __ATOMIC_RELAXED);
}
