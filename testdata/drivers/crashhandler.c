// Takes over signals the way that LLVM does.
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static void crash(int sig) { _exit(99); }

// Returns whether the handler for SIGSEGV really was installed.
int install(void) {
	stack_t stack = {.ss_sp = malloc(1 << 17), .ss_size = 1 << 17};
	sigaltstack(&stack, NULL);
	struct sigaction action = {.sa_handler = crash, .sa_flags = SA_RESETHAND | SA_ONSTACK}, now;
	int signals[] = {SIGSEGV, SIGFPE, SIGUSR1, SIGUSR2, SIGHUP};
	for (int i = 0; i < 5; i++) sigaction(signals[i], &action, NULL);
	sigaction(SIGSEGV, NULL, &now);
	return now.sa_handler == crash;
}

void *signal_stack(void) {
	stack_t stack;
	sigaltstack(NULL, &stack);
	return stack.ss_sp;
}

void *handler(int sig) {
	struct sigaction now;
	sigaction(sig, NULL, &now);
	return now.sa_handler;
}
