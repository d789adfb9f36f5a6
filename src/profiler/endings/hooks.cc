// Defining these functions ourselves would catch only hosts that link Stint ahead of the C library,
// and so neither Python nor a program that gets Stint through its framework. Instead each module's
// table of imported functions is pointed here, and so are the C library's symbols for the modules
// that load later. That happens only once a recording has something to lose.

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
  uintptr_t theirs;
  uintptr_t own_slot;  // Which must keep `theirs`.
};

template <auto kFunction, typename Function>
Hook MakeHook(const char* name, Function* ours) {
  return {name, reinterpret_cast<uintptr_t>(ours), reinterpret_cast<uintptr_t>(real<kFunction>),
          reinterpret_cast<uintptr_t>(&real<kFunction>)};
}

const auto& AllHooks() {
  using Words = char* const*;
  static const std::array kHooks = {
    MakeHook<&_exit>("_exit", &Exit<&_exit>),
    MakeHook<&_Exit>("_Exit", &Exit<&_Exit>),
    MakeHook<&quick_exit>("quick_exit", &Exit<&quick_exit>),
    MakeHook<&daemon>("daemon", &Exec<&daemon, int, int>),
    MakeHook<&execv>("execv", &Exec<&execv, const char*, Words>),
    MakeHook<&execvp>("execvp", &Exec<&execvp, const char*, Words>),
    MakeHook<&execve>("execve", &Exec<&execve, const char*, Words, Words>),
    MakeHook<&execvpe>("execvpe", &Exec<&execvpe, const char*, Words, Words>),
    MakeHook<&fexecve>("fexecve", &Exec<&fexecve, int, Words, Words>),
#if __GLIBC_PREREQ(2, 34)
    MakeHook<&execveat>("execveat", &Exec<&execveat, int, const char*, Words, Words, int>),
#endif
    MakeHook<&execl>("execl", &ExecList<&execve, false>),
    MakeHook<&execle>("execle", &ExecList<&execve, true>),
    MakeHook<&execlp>("execlp", &ExecList<&execvpe, false>),
    MakeHook<&sigaction>("sigaction", &Sigaction),
    MakeHook<&signal>("signal", &Signal<&signal>),
    MakeHook<&__sysv_signal>("__sysv_signal", &Signal<&__sysv_signal>),
  };
  return kHooks;
}

template <typename T>
const T* At(uintptr_t address) {
  return reinterpret_cast<const T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

// A loaded program or library. Its tables are written through /proc/self/mem, being read-only.
class Module {
 public:
  Module(const dl_phdr_info& info, int memory) : base_(info.dlpi_addr), memory_(memory) {
    for (size_t index = 0; index < info.dlpi_phnum; ++index) {
      const ElfW(Phdr)& segment = info.dlpi_phdr[index];
      if (segment.p_type == PT_LOAD) end_ = base_ + segment.p_vaddr + segment.p_memsz;
      if (segment.p_type != PT_DYNAMIC) continue;
      for (const auto* entry = At<ElfW(Dyn)>(base_ + segment.p_vaddr); entry->d_tag != DT_NULL;
           ++entry) {
        if (entry->d_tag < DT_NUM) values_[entry->d_tag] = entry->d_un.d_val;
        if (entry->d_tag == DT_RELACOUNT) relative_count_ = entry->d_un.d_val;
      }
    }
  }

  void HookExports() const {
    for (const Hook& hook : AllHooks()) {
      if (hook.theirs < base_ || hook.theirs >= end_) continue;
      // The C library's symbols are followed by their names.
      for (const auto* symbol = Symbols(); symbol + 1 <= At<ElfW(Sym)>(Address(DT_STRTAB));
           ++symbol) {
        if (base_ + symbol->st_value == hook.theirs && symbol->st_shndx != SHN_UNDEF)
          Store(reinterpret_cast<uintptr_t>(&symbol->st_value), hook.ours - base_);
      }
    }
  }

  void HookImports() const {
    HookTable(DT_JMPREL, 0, values_[DT_PLTRELSZ]);
    HookTable(DT_RELA, relative_count_, values_[DT_RELASZ]);
  }

 private:
  // The loader makes these addresses only where the entries are writable.
  uintptr_t Address(int tag) const { return values_[tag] + (values_[tag] < base_ ? base_ : 0); }
  const ElfW(Sym) * Symbols() const { return At<ElfW(Sym)>(Address(DT_SYMTAB)); }
  bool Store(uintptr_t address, uintptr_t value) const {
    return pwrite(memory_, &value, sizeof value, static_cast<off_t>(address)) > 0;
  }

  void HookTable(int tag, size_t first, size_t bytes) const {
    for (size_t index = first; index < bytes / sizeof(ElfW(Rela)); ++index) {
      const ElfW(Rela)& relocation = At<ElfW(Rela)>(Address(tag))[index];
      const ElfW(Sym)& symbol = Symbols()[ELF64_R_SYM(relocation.r_info)];
      // One with a value is the module's own, or a stub by which `real` would lead back here.
      if (symbol.st_value != 0 || symbol.st_name == 0) continue;
      const uintptr_t slot = base_ + relocation.r_offset;
      for (const Hook& hook : AllHooks()) {
        if (std::strcmp(At<char>(Address(DT_STRTAB) + symbol.st_name), hook.name) != 0) continue;
        // A function that has yet to be called leads back into the module, and so to the loader.
        const uintptr_t now = *At<uintptr_t>(slot);
        const bool is_lazy = tag == DT_JMPREL && now >= base_ && now < end_;
        if (slot != hook.own_slot && (now == hook.theirs || is_lazy)) Store(slot, hook.ours);
      }
    }
  }

  uintptr_t base_;
  uintptr_t end_ = 0;
  int memory_;
  std::array<uintptr_t, DT_NUM> values_{};
  size_t relative_count_ = 0;
};

template <auto kAction>
void ForEachModule(int memory) {
  const auto visit = [](dl_phdr_info* info, size_t /*size*/, void* descriptor) {
    (Module(*info, *static_cast<int*>(descriptor)).*kAction)();
    return 0;
  };
  dl_iterate_phdr(visit, &memory);
}

}  // namespace

void HookCLibrary() {
  static bool has_hooked = false;
  if (std::exchange(has_hooked, true)) return;
  const int memory = open("/proc/self/mem", O_WRONLY | O_CLOEXEC);
  if (memory < 0) return;
  ForEachModule<&Module::HookExports>(memory);
  ForEachModule<&Module::HookImports>(memory);
  close(memory);
}

int RealSigaction(int number, const struct sigaction* action, struct sigaction* previous) {
  return real<&sigaction>(number, action, previous);
}

}  // namespace stint
