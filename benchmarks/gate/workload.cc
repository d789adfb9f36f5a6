// A small training loop for the gate's trials. Its argument is the work in "attention", in percent.

#include <stint/record_event.h>

#include <cstdint>
#include <cstdlib>

namespace {

void Compute(long rounds) {
  static volatile uint64_t state = 1;
  uint64_t value = state;
  for (long round = 0; round < rounds; ++round) value = (value ^ value >> 29) * 0x9e3779b97f4a7c15;
  state = value;
}

void Operator(const char* name, long rounds) {
  const stint::RecordEvent scope(name);
  Compute(rounds);
}

}  // namespace

int main(int argc, char** argv) {
  const long percent = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 100;
  for (int step = 0; step < 60; ++step) {
    const stint::RecordEvent scope("step");
    Operator("load", 20'000);
    Operator("attention", 600 * percent);
    Operator("matmul", 100'000);
    Operator("norm", 10'000);
    Operator("update", 40'000);
  }
}
