// Wine suspends its threads with SIGUSR1, and ends them with SIGQUIT. LLVM, within PoCL,
// would replace both handlers, and a process would then die of the signal now and then.
// Preloaded, this keeps the first handler of each.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stddef.h>

typedef int sigaction_type(int, const struct sigaction *, struct sigaction *);

int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    sigaction_type *real = (sigaction_type *)dlsym(RTLD_NEXT, "sigaction");
    struct sigaction now;
    if ((number == SIGUSR1 || number == SIGQUIT) && real(number, NULL, &now) == 0 &&
        now.sa_handler != SIG_DFL && now.sa_handler != SIG_IGN)
        action = NULL;
    return real(number, action, old);
}
