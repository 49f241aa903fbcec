/* Starts /bin/echo in the way that $1 names. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <unistd.h>

static char *args[] = {"echo", "ran", 0};

static void *start(void *path) {
	execv(path, args);
	_exit(1);
}

int main(int argc, char **argv) {
	int echo = open("/bin/echo", O_RDONLY);
	if (!strcmp(argv[1], "thread")) {
		pthread_t thread;
		pthread_create(&thread, 0, start, "/bin/echo");
		pause();
	} else if (!strcmp(argv[1], "descriptor")) {
		fexecve(echo, args, environ);
	} else if (!strcmp(argv[1], "memory")) {
		int copy = memfd_create("copy", 0);
		sendfile(copy, echo, 0, 1 << 30);
		fexecve(copy, args, environ);
	} else if (!strcmp(argv[1], "undumpable")) {
		prctl(PR_SET_DUMPABLE, 0);
		start("/bin/echo");
	} else if (!strcmp(argv[1], "proc")) {
		dup2(echo, 9);
		start("/proc/self/fd/9");
	} else if (!strcmp(argv[1], "relative") && !chdir("/usr/lib")) {
		start("../bin/echo");
	}
	return 1;
}
