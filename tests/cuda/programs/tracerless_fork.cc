// A program with no device tracer, whose child records too.

#include <stint/record_event.h>
#include <sys/wait.h>
#include <unistd.h>

int main() {
  if (fork() != 0) wait(nullptr);
  STINT_SCOPE("work");
  return 0;
}
