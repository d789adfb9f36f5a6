// Defining these functions ourselves would catch only hosts that link Stint ahead of the C library,
// and so neither Python nor a program that gets Stint through its framework. Instead each module's
// table of imported functions is pointed here, and only once a recording has something to lose.

#include "profiler/endings/hooks.h"

#include <fcntl.h>
#include <link.h>
#include <unistd.h>

#include <array>
#include <cstdarg>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "profiler/endings/last_act.h"
#include "profiler/endings/signals.h"

namespace stint {
namespace {

// Volatile, or the compiler would call the function through our own table, which is hooked too.
template <auto kFunction>
const volatile decltype(kFunction) real = kFunction;

template <auto kFunction, typename... Values>
int Exec(Values... values) {
  RunLastAct(Cause::kMayGoOn);
  const int result = real<kFunction>(values...);
  GoOnAfterLastAct();
  return result;
}

// execl and its kin, by way of the one that takes an array.
template <auto kWithArray, bool kTakesEnvironment>
int ExecList(const char* file, const char* first, ...) {  // NOLINT(cert-dcl50-cpp)
  va_list rest;
  va_start(rest, first);
  size_t count = 1;
  for (const char* word = first; word != nullptr; word = va_arg(rest, const char*)) ++count;
  char* const* const environment = kTakesEnvironment ? va_arg(rest, char* const*) : environ;
  va_end(rest);
  auto* const words = static_cast<const char**>(alloca(count * sizeof first));
  words[0] = first;
  va_start(rest, first);
  for (size_t i = 1; i < count; ++i) words[i] = va_arg(rest, const char*);
  va_end(rest);
  return Exec<kWithArray>(file, const_cast<char* const*>(words), environment);
}

template <auto kFunction>
void Exit(int status) {
  RunLastAct(Cause::kEnd);
  real<kFunction>(status);
}

int Sigaction(int number, const struct sigaction* action, struct sigaction* previous) {
  struct sigaction was {};
  if (real<&sigaction>(number, action, &was) != 0) return -1;
  was = AfterHostsCall(number, was);
  if (previous != nullptr) *previous = was;
  return 0;
}

template <auto kFunction>
sighandler_t Signal(int number, sighandler_t handler) {
  struct sigaction was {};
  was.sa_handler = real<kFunction>(number, handler);
  return was.sa_handler == SIG_ERR ? SIG_ERR : AfterHostsCall(number, was).sa_handler;
}

struct Hook {
  const char* name;
  uintptr_t ours;
};

template <typename Function>
Hook MakeHook(const char* name, Function* ours) {
  return {name, reinterpret_cast<uintptr_t>(ours)};
}

const auto& AllHooks() {
  using Words = char* const*;
  static const std::array kHooks = {
      MakeHook("_exit", &Exit<&_exit>),
      MakeHook("_Exit", &Exit<&_Exit>),
      MakeHook("quick_exit", &Exit<&quick_exit>),
      MakeHook("daemon", &Exec<&daemon, int, int>),
      MakeHook("execv", &Exec<&execv, const char*, Words>),
      MakeHook("execvp", &Exec<&execvp, const char*, Words>),
      MakeHook("execve", &Exec<&execve, const char*, Words, Words>),
      MakeHook("execvpe", &Exec<&execvpe, const char*, Words, Words>),
      MakeHook("fexecve", &Exec<&fexecve, int, Words, Words>),
      MakeHook("execl", &ExecList<&execve, false>),
      MakeHook("execle", &ExecList<&execve, true>),
      MakeHook("execlp", &ExecList<&execvpe, false>),
      MakeHook("sigaction", &Sigaction),
      MakeHook("signal", &Signal<&signal>),
      MakeHook("__sysv_signal", &Signal<&__sysv_signal>),
  };
  return kHooks;
}

template <typename T>
const T* At(uintptr_t address) {
  return reinterpret_cast<const T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

bool IsImport(const ElfW(Rela) & relocation) {
  const uint64_t type = ELF64_R_TYPE(relocation.r_info);
  return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_AARCH64_JUMP_SLOT ||
         type == R_AARCH64_GLOB_DAT;
}

// `memory` is /proc/self/mem, through which a read-only table can be written.
int HookModule(dl_phdr_info* module, size_t /*size*/, void* memory) {
  std::array<uintptr_t, DT_NUM> values{};
  size_t relative_count = 0;
  for (size_t index = 0; index < module->dlpi_phnum; ++index) {
    if (module->dlpi_phdr[index].p_type != PT_DYNAMIC) continue;
    for (const auto* entry = At<ElfW(Dyn)>(module->dlpi_addr + module->dlpi_phdr[index].p_vaddr);
         entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag < DT_NUM) values[entry->d_tag] = entry->d_un.d_val;
      if (entry->d_tag == DT_RELACOUNT) relative_count = entry->d_un.d_val;
    }
  }
  // The loader makes these addresses only where the entries are writable.
  const auto address = [&](int tag) {
    return values[tag] + (values[tag] < module->dlpi_addr ? module->dlpi_addr : 0);
  };
  const auto hook_table = [&](int tag, size_t first, size_t bytes) {
    for (size_t index = first; index < bytes / sizeof(ElfW(Rela)); ++index) {
      const ElfW(Rela)& relocation = At<ElfW(Rela)>(address(tag))[index];
      if (!IsImport(relocation)) continue;
      const ElfW(Sym)& symbol = At<ElfW(Sym)>(address(DT_SYMTAB))[ELF64_R_SYM(relocation.r_info)];
      // One with a value is the module's own, or a stub by which `real` would lead back to the
      // hook.
      if (symbol.st_value != 0) continue;
      const uintptr_t slot = module->dlpi_addr + relocation.r_offset;
      for (const Hook& hook : AllHooks()) {
        if (std::strcmp(At<char>(address(DT_STRTAB) + symbol.st_name), hook.name) != 0) continue;
        // A module that another thread is still loading has only a small offset there.
        const bool is_ready = module->dlpi_addr == 0 || *At<uintptr_t>(slot) >> 32 != 0;
        if (is_ready && *At<uintptr_t>(slot) != hook.ours &&
            pwrite(*static_cast<int*>(memory), &hook.ours, sizeof hook.ours,
                   static_cast<off_t>(slot)) < 0) {
          return;
        }
      }
    }
  };
  hook_table(DT_JMPREL, 0, values[DT_PLTRELSZ]);
  hook_table(DT_RELA, relative_count, values[DT_RELASZ]);
  return 0;
}

}  // namespace

void HookCLibrary() {
  static uint64_t hooked_at = 0;
  uint64_t modules_loaded = 0;
  const auto count = [](dl_phdr_info* module, size_t /*size*/, void* loaded) {
    *static_cast<uint64_t*>(loaded) = module->dlpi_adds;
    return 1;
  };
  dl_iterate_phdr(count, &modules_loaded);
  if (std::exchange(hooked_at, modules_loaded) == modules_loaded) return;
  int memory = open("/proc/self/mem", O_WRONLY | O_CLOEXEC);
  if (memory < 0) return;
  dl_iterate_phdr(&HookModule, &memory);
  close(memory);
}

int RealSigaction(int number, const struct sigaction* action, struct sigaction* previous) {
  return real<&sigaction>(number, action, previous);
}

}  // namespace stint
