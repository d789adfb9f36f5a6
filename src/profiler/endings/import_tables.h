// Turns the process's calls of a C library function to one of ours.
//
// Defining the function ourselves would catch only hosts that link Stint ahead of the C library,
// and so neither Python nor a program that gets Stint through its framework. Instead the tables
// through which each loaded module calls it are rewritten.
#pragma once

#include <cstdint>
#include <vector>

namespace stint {

// The function behind a hook. Volatile, or the compiler would call it through our own table, which
// is rewritten too.
template <auto kFunction>
decltype(kFunction) volatile real = kFunction;

struct Hook {
  const char* name;
  uintptr_t ours;
  volatile uintptr_t* theirs;  // Its `real`.
};
using Hooks = std::vector<Hook>;

// In a program built with -fno-pie, a function's address may be that of a stub which calls through
// the program's table. Returns what the stub stands for, or else `address`.
uintptr_t PastAnyStub(const char* name, uintptr_t address);

template <auto kFunction, typename Function>
Hook MakeHook(const char* name, Function* ours) {
  auto* const theirs = reinterpret_cast<volatile uintptr_t*>(&real<kFunction>);
  *theirs = PastAnyStub(name, *theirs);
  return {name, reinterpret_cast<uintptr_t>(ours), theirs};
}

// For the modules that are loaded by now. False if the system refused any. It does not allocate.
bool RedirectImports(const Hooks& hooks);
// For those that load later, by changing the symbols that they will look up.
void RedirectExports(const Hooks& hooks);

bool AreInOneModule(uintptr_t first, uintptr_t second);

}  // namespace stint
