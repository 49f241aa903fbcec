/* Starts $1 or $2, many times, while a second thread keeps swapping the path. */
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile char path[] = "/tmp/a";

static void *swap(void *unused) {
	for (;;)
		path[5] ^= 'a' ^ 'b';
}

int main(int argc, char **argv) {
	if (symlink(argv[1], "/tmp/a") || symlink(argv[2], "/tmp/b"))
		return 1;
	for (int i = 0; i < 60; i++) {
		if (fork() == 0) {
			pthread_t thread;
			pthread_create(&thread, 0, swap, 0);
			usleep(300);
			execl((char *)path, "x", "ran", (char *)0);
			_exit(1);
		}
		wait(0);
	}
}
