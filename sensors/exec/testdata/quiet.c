/* A program with no runtime, so nothing announces its start. It dies at once. */
void _start(void) { __builtin_trap(); }
