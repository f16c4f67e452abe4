// Handles page faults the way that Intel's GPU driver does for shared memory:
// without SA_ONSTACK, passing other faults on to the handler before it.
#include <signal.h>
#include <stddef.h>
#include <sys/mman.h>

static struct sigaction previous;
static char *page;

static void fault(int sig, siginfo_t *info, void *context) {
	if (page && info->si_addr == page) mprotect(page, 1, PROT_READ | PROT_WRITE);
	else previous.sa_sigaction(sig, info, context);
}

// Returns memory that faults until the handler has seen it.
void *shared_memory(void) {
	if (!page) sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = fault, .sa_flags = SA_SIGINFO}, &previous);
	return page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}
